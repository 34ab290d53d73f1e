import type { RoleEntry } from './role.js';

/** opencode's own agents have no file, and plans that were written for it name them. Each stands for a role, or for none. */
const STOCK_AGENTS = new Map([
  ['build', undefined],
  ['general', undefined],
  ['explore', 'researcher'],
  ['plan', 'researcher'],
]);

/** The role that a task means by `typed`. A role of that very name comes first. */
export function roleNameFor(typed: string | undefined, entries: RoleEntry[]): string | undefined {
  const isStock =
    typed !== undefined && STOCK_AGENTS.has(typed) && !entries.some(({ name }) => name === typed);
  return isStock ? STOCK_AGENTS.get(typed) : typed;
}
