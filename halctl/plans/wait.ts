import * as Flags from '@oclif/core/flags';
import type { z } from 'zod';
import {
  type Command,
  logsCommand,
  planCard,
  planShowCommand,
  taskStateCell,
} from '../../protocol/commands/index.js';
import { formatTime } from '../../protocol/format.js';
import type { Plan, Task } from '../../protocol/records/plans.js';
import { readyTasks } from '../../protocol/workflows.js';
import type { Extension, Invocation } from '../catalogue/extension.js';
import type { Answer } from '../client/client.js';
import { Watcher } from '../client/watcher.js';
import { EXIT } from '../failure.js';

export const WAIT_FLAG = {
  wait: Flags.boolean({
    description:
      'Show progress until the plan ends or cannot go on without a person; exit 0 only if it is done',
  }),
};

/** A task that waits for a person does not end the wait while others are getting on. */
function isSettled({ state, tasks }: Plan): boolean {
  if (state !== 'running') return true;
  const live = tasks.filter((task) => task.state === 'running');
  const facts = tasks.map(({ id, dependencies, state: own }) => ({
    id,
    parents: dependencies,
    run: own === 'pending' || own === 'skipped' ? null : own,
  }));
  const needsPerson = ({ runState, reason }: Task): boolean =>
    runState === 'waiting' && reason !== 'approval';
  return live.length > 0 && live.every(needsPerson) && readyTasks(facts).length === 0;
}

function describe(task: Task): string {
  const cell = taskStateCell(task);
  return [typeof cell === 'string' ? cell : cell.text, task.detail].filter(Boolean).join(': ');
}

/** Gives a command about a plan, and then follows that plan. Events say only when to look. */
export async function giveAndWait(
  command: Command<z.ZodObject, Plan>,
  { input, json, client, terminal }: Invocation,
): Promise<number> {
  const newest = (await client.call(logsCommand, { tail: 1 })).result.items[0]?.id ?? 0;
  let latest: Answer<Plan> = await client.call(command, input);
  const { id } = latest.result;
  const shown = new Map(latest.result.tasks.map((task) => [task.id, describe(task)]));
  if (!json) terminal.print(`Following plan ${id}. Ctrl-C stops waiting; the plan goes on.`);

  const watcher = new Watcher(client, terminal);
  for await (const event of watcher.events({}, newest)) {
    if (event !== 'connected' && !/^(run|plan)\./.test(event.result.type)) continue;
    latest = await watcher.query(planShowCommand, { id });

    for (const task of json ? [] : latest.result.tasks) {
      if (shown.get(task.id) !== describe(task))
        terminal.print(`${formatTime(new Date().toISOString())}  ${task.id}  ${describe(task)}`);
      shown.set(task.id, describe(task));
    }
    if (isSettled(latest.result)) break;
  }

  if (json) terminal.printJson(latest.raw);
  else terminal.printCard(planCard(latest.result));
  return latest.result.state === 'done' ? EXIT.fine : EXIT.refused;
}

export function waitExtension(command: Command<z.ZodObject, Plan>): [Command, Extension] {
  return [
    command,
    { flags: WAIT_FLAG, mode: { flag: 'wait', run: (invocation) => giveAndWait(command, invocation) } },
  ];
}
