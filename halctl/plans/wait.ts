import * as Flags from '@oclif/core/flags';
import type { z } from 'zod';
import { textOf } from '../../protocol/cards.js';
import {
  type Command,
  logsCommand,
  planCard,
  planShowCommand,
  taskStateCell,
} from '../../protocol/commands/index.js';
import { formatTime } from '../../protocol/format.js';
import type { Plan, Task } from '../../protocol/records/plans.js';
import { readyTasks } from '../../protocol/temporal/index.js';
import type { CommandExtension, CommandContext } from '../catalogue/extension.js';
import type { ApiResponse } from '../client/client.js';
import { ReconnectingClient } from '../client/reconnecting-client.js';
import { EXIT } from '../errors.js';

export const WAIT_FLAG = {
  wait: Flags.boolean({
    description:
      'Show progress until the plan ends or cannot go on without a person; exit 0 only if it is done',
  }),
};

/** Whether --wait should return: the plan has ended, or no task can advance without a person. */
function isSettled({ state, tasks }: Plan): boolean {
  if (state !== 'running') return true;
  const live = tasks.filter((task) => task.state === 'running');
  const graph = tasks.map(({ id, dependencies, state: taskState }) => ({
    id,
    parents: dependencies,
    run: taskState === 'pending' || taskState === 'skipped' ? null : taskState,
  }));
  const needsPerson = ({ runState, reason }: Task): boolean =>
    runState === 'waiting' && reason !== 'approval';
  return live.length > 0 && live.every(needsPerson) && readyTasks(graph).length === 0;
}

function describeTask(task: Task): string {
  return [textOf(taskStateCell(task)), task.detail].filter(Boolean).join(': ');
}

/** Sends a command that returns a plan, then follows that plan. Events only trigger a fetch. */
export async function callAndWait(
  command: Command<z.ZodObject, Plan>,
  { input, json, client, terminal }: CommandContext,
): Promise<number> {
  const lastEventId = (await client.call(logsCommand, { tail: 1 })).result.items[0]?.id ?? 0;
  let latest: ApiResponse<Plan> = await client.call(command, input);
  const { id } = latest.result;
  const shown = new Map(latest.result.tasks.map((task) => [task.id, describeTask(task)]));
  if (!json) terminal.print(`Following plan ${id}. Ctrl-C stops waiting; the plan goes on.`);

  const reconnecting = new ReconnectingClient(client, terminal);
  for await (const event of reconnecting.events({}, lastEventId)) {
    if (event !== 'connected' && !/^(run|plan)\./.test(event.result.type)) continue;
    latest = await reconnecting.query(planShowCommand, { id });

    for (const task of json ? [] : latest.result.tasks) {
      if (shown.get(task.id) !== describeTask(task))
        terminal.print(`${formatTime(new Date().toISOString())}  ${task.id}  ${describeTask(task)}`);
      shown.set(task.id, describeTask(task));
    }
    if (isSettled(latest.result)) break;
  }

  if (json) terminal.printJson(latest.raw);
  else terminal.printCard(planCard(latest.result));
  return latest.result.state === 'done' ? EXIT.ok : EXIT.failed;
}

export function waitExtension(command: Command<z.ZodObject, Plan>): [Command, CommandExtension] {
  return [
    command,
    { flags: WAIT_FLAG, override: { flag: 'wait', run: (context) => callAndWait(command, context) } },
  ];
}
