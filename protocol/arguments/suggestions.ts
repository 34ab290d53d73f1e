import type { Ask } from '../commands/definition.js';
import {
  approvalsCommand,
  type Command,
  nodesCommand,
  planListCommand,
  runsCommand,
} from '../commands/index.js';
import { oneLine } from '../text.js';

export interface Suggestion {
  label: string;
  value: string;
}

const MAX_PAGE = { limit: 1000 };

function fromNames(names: string[]): Suggestion[] {
  return [...new Set(names)].toSorted().map((name) => ({ label: name, value: name }));
}

/** Suggestions come from ordinary commands run as the user, so they reveal nothing that the user may not see. */
async function candidatesFor({ name, route }: Command, argument: string, ask: Ask): Promise<Suggestion[]> {
  const projects = async (): Promise<Suggestion[]> =>
    fromNames((await ask(nodesCommand, MAX_PAGE)).items.flatMap((node) => node.projects));
  const runs = async (): Promise<Suggestion[]> =>
    (await ask(runsCommand, {})).items
      .filter(({ endedAt }) => endedAt === null || route.method === 'GET')
      .map(({ id, project, state, goal }) => ({
        label: `${id} · ${project} · ${state} · ${oneLine(goal ?? '', 60)}`,
        value: id,
      }));

  if (argument === 'project') return projects();
  if (argument === 'run') return runs();
  if (argument === 'target') return [...(await runs()), ...(await projects())];
  if (argument === 'node')
    return fromNames((await ask(nodesCommand, MAX_PAGE)).items.map((node) => node.name));
  if (name.startsWith('plan '))
    return (await ask(planListCommand, {})).items.map(({ id, state }) => ({
      label: `${id} · ${state}`,
      value: id,
    }));
  if (argument !== 'package' && !route.path.startsWith('/approvals')) return [];

  const { items } = await ask(approvalsCommand, MAX_PAGE);
  return argument === 'package'
    ? fromNames(items.filter(({ kind }) => kind === 'provision').map(({ subject }) => subject))
    : items.map(({ id, project, subject }) => ({
        label: `${id} · ${project} · ${oneLine(subject, 70)}`,
        value: id,
      }));
}

export async function suggestionsFor(
  command: Command,
  argument: string,
  typed: string,
  ask: Ask,
): Promise<Suggestion[]> {
  const candidates = await candidatesFor(command, argument, ask);
  return candidates.filter(({ label }) => label.toLowerCase().includes(typed.toLowerCase()));
}
