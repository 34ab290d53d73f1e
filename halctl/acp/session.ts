import type { AvailableCommand, StopReason } from '@agentclientprotocol/sdk';
import {
  answerCommand,
  injectCommand,
  killCommand,
  pauseCommand,
  resumeCommand,
  startCommand,
  statusCommand,
} from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { isFinal, type Run } from '../../protocol/records/index.js';
import { CommandError } from '../errors.js';
import type { RunOptions } from './run-options.js';
import { RunFollower } from './run-follower.js';
import { saveRunId } from './session-store.js';
import { type SessionDeps, EditorNotifier } from './editor-notifier.js';

export const SLASH_COMMANDS: AvailableCommand[] = [
  {
    name: 'join',
    description: 'Follow a run',
    input: { hint: "A run or a project; else this session's project" },
  },
  { name: 'resume', description: 'Tell the run to go on' },
  { name: 'kill', description: 'End the run' },
];

/** One conversation in the editor. It follows one run at a time; once that ends, the next prompt starts a new run. */
export class EditorSession {
  readonly notifier: EditorNotifier;

  private follower: RunFollower | undefined;
  private cancelled = new AbortController();

  constructor(
    readonly runOptions: RunOptions,
    private readonly deps: SessionDeps,
  ) {
    this.notifier = new EditorNotifier(deps);
  }

  async join(target: string): Promise<void> {
    const { runs } = (await this.deps.client.call(statusCommand, { target })).result;
    const run =
      runs.find(({ id }) => id === target) ?? runs.find(({ parentId }) => parentId === null) ?? runs[0];
    if (!run) throw new HalError('unknown_target', `${target} has no run.`, 'Type a goal to start one.');
    await this.follow(run, { isReplay: true });
  }

  async prompt(text: string): Promise<StopReason> {
    const { signal } = (this.cancelled = new AbortController());
    await this.handlePrompt(text);
    await this.follower?.waitUntilSettled(signal);
    if (!signal.aborted) return 'end_turn';

    // Paused here and not in `cancel`, because the cancel may arrive before the run exists.
    const run = this.liveRun();
    if (run)
      await this.deps.client
        .call(pauseCommand, { target: run.id })
        .catch((error: unknown) =>
          this.notifier.send(`The run is NOT paused: ${CommandError.from(error).message}`),
        );
    return 'cancelled';
  }

  cancel(): void {
    this.cancelled.abort();
  }

  close(): void {
    this.follower?.stop();
  }

  private async handlePrompt(text: string): Promise<unknown> {
    const { client } = this.deps;
    const [, command, target] = /^\/(join|resume|kill)(?:\s+(.+))?$/s.exec(text) ?? [];
    if (command === 'join') return this.join(target ?? this.runOptions.startInput.project);

    const unfollowed = this.follower?.hasStopped ? this.liveRun() : undefined;
    if (unfollowed) await this.join(unfollowed.id);
    this.follower?.asks.forgetDismissed();

    const run = this.liveRun();
    if (command && (!run || target))
      throw new HalError(
        'bad_request',
        `/${command} stands alone, and acts on the live run that this session follows.`,
        'Follow one with /join.',
      );
    if (!run) return this.start(text);
    if (command) return client.call(command === 'kill' ? killCommand : resumeCommand, { target: run.id });

    const question = this.follower?.asks.openQuestion;
    return question
      ? client.call(answerCommand, { id: question.id, text })
      : client.call(injectCommand, { target: run.id, message: text });
  }

  private async start(goal: string): Promise<void> {
    // In place, because the editor shows the project's checkout and would not see changes in a worktree.
    const input = { ...this.runOptions.startInput, goal, inPlace: true };
    const { result: run } = await this.deps.client.call(startCommand, input);
    await this.follow(run, { isReplay: false });
  }

  private liveRun(): Run | undefined {
    const run = this.follower?.run;
    return run && !isFinal(run.state) ? run : undefined;
  }

  private async follow(run: Run, options: { isReplay: boolean }): Promise<void> {
    this.follower?.stop();
    this.follower = new RunFollower(run, this.deps, this.notifier);
    saveRunId(this.deps.sessionId, run.id);
    await this.follower.start(options);
  }
}
