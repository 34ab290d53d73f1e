import type { RoleEntry } from './role.js';

/** Plans written for opencode name its built-in agents, which have no file. Each maps to a role, or to none. */
const STOCK_AGENTS = new Map([
  ['build', undefined],
  ['general', undefined],
  ['explore', 'researcher'],
  ['plan', 'researcher'],
]);

/** Resolves a task's role name. A real role of that name wins over one of opencode's built-in agents. */
export function roleNameFor(typed: string | undefined, entries: RoleEntry[]): string | undefined {
  const isStock =
    typed !== undefined && STOCK_AGENTS.has(typed) && !entries.some(({ name }) => name === typed);
  return isStock ? STOCK_AGENTS.get(typed) : typed;
}
