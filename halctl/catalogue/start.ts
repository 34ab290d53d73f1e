import * as Flags from '@oclif/core/flags';
import { logsCommand, runCommand, startCommand } from '../../protocol/commands/index.js';
import { runCard } from '../../protocol/commands/run-cards.js';
import { sessionUsage } from '../../protocol/events/index.js';
import { type Event, isFinal, type Page, type Run } from '../../protocol/records.js';
import type { Answer } from '../client/client.js';
import { Watcher } from '../client/watcher.js';
import { EXIT } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Extension, Invocation } from './extension.js';
import { awaitGates } from './gates.js';
import { withGoal } from './goal.js';

export const startExtension: Extension = {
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
  readInput: withGoal,
  awaitLater: awaitGates,
  mode: { flag: 'wait', run: startAndWait },
};

async function startAndWait({ input, json, client, terminal }: Invocation): Promise<number> {
  const started = await client.call(startCommand, input);
  const watcher = new Watcher(client, terminal);
  const progress = json ? undefined : new Progress(started.result, terminal);

  const last = await waitUntilSettled(started, watcher, progress);
  if (progress) await progress.finish(last.result, watcher);
  else terminal.printJson(last.raw);

  return last.result.state === 'done' && last.result.reason !== 'checks_weakened' ? EXIT.fine : EXIT.refused;
}

/** An approval may be given at any moment, and the run then goes on by itself. */
function isSettled({ state, reason }: Run): boolean {
  return isFinal(state) || (state === 'waiting' && reason !== 'approval');
}

/** Events say only when to look: the outcome is always read from the run itself. */
async function waitUntilSettled(
  started: Answer<Run>,
  watcher: Watcher,
  progress: Progress | undefined,
): Promise<Answer<Run>> {
  const { id } = started.result;
  let latest = started;

  for await (const event of watcher.events({ run: id }, 0)) {
    if (event !== 'connected') {
      progress?.showEvent(event.result);
      if (!event.result.type.startsWith('run.')) continue;
    }
    latest = await watcher.query(runCommand, { id });
    progress?.showPlace(latest.result);
    progress?.showNotice(latest.result);
    if (isSettled(latest.result)) break;
  }
  return latest;
}

/** What a person sees while waiting. */
class Progress {
  private lastEventId = 0;
  private shownNotice: string | null = null;
  private readonly shownPlace = new Set<string>();

  constructor(
    run: Run,
    private readonly terminal: Terminal,
  ) {
    terminal.print(`Started run ${run.id} on ${run.project}. Ctrl-C stops waiting; the run goes on.`);
    this.showPlace(run);
    this.showNotice(run);
    for (const text of run.caveats) terminal.print({ text, tone: 'attention' });
  }

  /** Each part is shown once. A queued run learns some of them only when it begins. */
  showPlace({ base, branch, worktree }: Run): void {
    const fields = Object.entries({ Base: base, Branch: branch, Worktree: worktree }).flatMap(
      ([label, value]) => (value === null || this.shownPlace.has(label) ? [] : [{ label, value }]),
    );
    for (const { label } of fields) this.shownPlace.add(label);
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

  async finish(run: Run, watcher: Watcher): Promise<void> {
    await this.catchUp(run, watcher);
    this.terminal.print('');
    this.terminal.printCard(runCard({ ...run, notice: null, gates: [], caveats: [] }));
  }

  /** A run can be ahead of its stream, so the events that led to its outcome may not have been shown. */
  private async catchUp(run: Run, watcher: Watcher): Promise<void> {
    let after: string | null = String(this.lastEventId);

    while (after !== null) {
      const page: Answer<Page<Event>> = await watcher.query(logsCommand, { run: run.id, after });
      for (const event of page.result.items) this.showEvent(event);
      after = page.result.next;
    }
  }
}
