import * as Flags from '@oclif/core/flags';
import { logsCommand, runCommand, startCommand } from '../../protocol/commands/index.js';
import { runCard } from '../../protocol/commands/run-cards.js';
import { sessionUsage } from '../../protocol/events/index.js';
import { type Event, isFinal, type Page, type Run } from '../../protocol/records/index.js';
import type { ApiResponse } from '../client/client.js';
import { ReconnectingClient } from '../client/reconnecting-client.js';
import { EXIT } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';
import type { CommandExtension, CommandContext } from './extension.js';
import { waitForGates } from './gates.js';
import { readGoal } from './goal.js';

export const startExtension: CommandExtension = {
  flags: {
    file: Flags.string({
      helpValue: '<path>',
      description: 'Read the goal from this file. A - here, or as the goal, is standard input',
    }),
    wait: Flags.boolean({
      description:
        'Show progress until the run ends or needs a person; exit 0 only if it is done, and has not weakened its checks',
    }),
  },
  examples: [
    'start app "Fix the failing tests" --verify "npm test" --wait',
    'start app --file goal.md',
    'start app - < goal.md',
  ],
  readInput: readGoal,
  refreshResult: waitForGates,
  override: { flag: 'wait', run: startAndWait },
};

async function startAndWait({ input, json, client, terminal }: CommandContext): Promise<number> {
  const started = await client.call(startCommand, input);
  const reconnecting = new ReconnectingClient(client, terminal);
  const progress = json ? undefined : new ProgressPrinter(started.result, terminal);

  const last = await waitUntilSettled(started, reconnecting, progress);
  if (progress) await progress.finish(last.result, reconnecting);
  else terminal.printJson(last.raw);

  return last.result.state === 'done' && last.result.reason !== 'checks_weakened' ? EXIT.ok : EXIT.failed;
}

/** Whether --wait should return. It keeps waiting through an approval, after which the run continues by itself. */
function isSettled({ state, reason }: Run): boolean {
  return isFinal(state) || (state === 'waiting' && reason !== 'approval');
}

/** Events only trigger a fetch. The outcome is always read from the run itself. */
async function waitUntilSettled(
  started: ApiResponse<Run>,
  reconnecting: ReconnectingClient,
  progress: ProgressPrinter | undefined,
): Promise<ApiResponse<Run>> {
  const { id } = started.result;
  let latest = started;

  for await (const event of reconnecting.events({ run: id }, 0)) {
    if (event !== 'connected') {
      progress?.showEvent(event.result);
      if (!event.result.type.startsWith('run.')) continue;
    }
    latest = await reconnecting.query(runCommand, { id });
    progress?.showLocation(latest.result);
    progress?.showNotice(latest.result);
    if (isSettled(latest.result)) break;
  }
  return latest;
}

class ProgressPrinter {
  private lastEventId = 0;
  private shownNotice: string | null = null;
  private readonly shownLabels = new Set<string>();

  constructor(
    run: Run,
    private readonly terminal: Terminal,
  ) {
    terminal.print(`Started run ${run.id} on ${run.project}. Ctrl-C stops waiting; the run goes on.`);
    this.showLocation(run);
    this.showNotice(run);
    for (const text of run.caveats) terminal.print({ text, tone: 'attention' });
  }

  /** Prints each field once. A queued run gets some of them only when it starts. */
  showLocation({ base, branch, worktree }: Run): void {
    const fields = Object.entries({ Base: base, Branch: branch, Worktree: worktree }).flatMap(
      ([label, value]) => (value === null || this.shownLabels.has(label) ? [] : [{ label, value }]),
    );
    for (const { label } of fields) this.shownLabels.add(label);
    if (fields.length > 0) this.terminal.printCard({ fields });
  }

  showNotice({ notice }: Run): void {
    if (notice === null || notice === this.shownNotice) return;
    this.shownNotice = notice;
    this.terminal.print({ text: notice, tone: 'attention' });
  }

  showEvent(event: Event): void {
    this.lastEventId = event.id;
    if (event.type !== sessionUsage.type) this.terminal.printEvent(event);
  }

  async finish(run: Run, reconnecting: ReconnectingClient): Promise<void> {
    await this.catchUp(run, reconnecting);
    this.terminal.print('');
    this.terminal.printCard(runCard({ ...run, notice: null, gates: [], caveats: [] }));
  }

  /** Prints the remaining events, because the event stream can lag behind the run's state. */
  private async catchUp(run: Run, reconnecting: ReconnectingClient): Promise<void> {
    let after: string | null = String(this.lastEventId);

    while (after !== null) {
      const page: ApiResponse<Page<Event>> = await reconnecting.query(logsCommand, { run: run.id, after });
      for (const event of page.result.items) this.showEvent(event);
      after = page.result.next;
    }
  }
}
