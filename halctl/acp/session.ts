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
import { isFinal, type Run } from '../../protocol/records.js';
import { Failure } from '../failure.js';
import type { Choices } from './choices.js';
import { Following } from './following.js';
import { rememberRun } from './sessions-file.js';
import { type SessionPorts, Voice } from './voice.js';

export const SLASH_COMMANDS: AvailableCommand[] = [
  {
    name: 'join',
    description: 'Follow a run',
    input: { hint: "A run or a project; else this session's project" },
  },
  { name: 'resume', description: 'Tell the run to go on' },
  { name: 'kill', description: 'End the run' },
];

/** A conversation in the editor. It follows one run at a time, and a prompt after that one's end starts the next. */
export class EditorSession {
  readonly voice: Voice;

  private following: Following | undefined;
  private cancelled = new AbortController();

  constructor(
    readonly choices: Choices,
    private readonly ports: SessionPorts,
  ) {
    this.voice = new Voice(ports);
  }

  async join(target: string): Promise<void> {
    const { runs } = (await this.ports.client.call(statusCommand, { target })).result;
    const run =
      runs.find(({ id }) => id === target) ?? runs.find(({ parentId }) => parentId === null) ?? runs[0];
    if (!run) throw new HalError('unknown_target', `${target} has no run.`, 'Type a goal to start one.');
    await this.follow(run, { isReplay: true });
  }

  /** Resolves when the run has ended or needs a person. */
  async prompt(text: string): Promise<StopReason> {
    const { signal } = (this.cancelled = new AbortController());
    await this.act(text);
    await this.following?.settled(signal);
    if (!signal.aborted) return 'end_turn';

    // Here, as the cancel may have come before there was a run.
    const run = this.liveRun();
    if (run)
      await this.ports.client
        .call(pauseCommand, { target: run.id })
        .catch((error: unknown) => this.voice.say(`The run is NOT paused: ${Failure.from(error).message}`));
    return 'cancelled';
  }

  cancel(): void {
    this.cancelled.abort();
  }

  close(): void {
    this.following?.stop();
  }

  private async act(text: string): Promise<unknown> {
    const { client } = this.ports;
    const [, command, target] = /^\/(join|resume|kill)(?:\s+(.+))?$/s.exec(text) ?? [];
    if (command === 'join') return this.join(target ?? this.choices.forStart.project);

    const lost = this.following?.hasStopped ? this.liveRun() : undefined;
    if (lost) await this.join(lost.id);
    this.following?.asks.reopen();

    const run = this.liveRun();
    if (command && (!run || target))
      throw new HalError(
        'bad_request',
        `/${command} stands alone, and acts on the live run that this session follows.`,
        'Follow one with /join.',
      );
    if (!run) return this.start(text);
    if (command) return client.call(command === 'kill' ? killCommand : resumeCommand, { target: run.id });

    const question = this.following?.asks.spoken;
    return question
      ? client.call(answerCommand, { id: question.id, text })
      : client.call(injectCommand, { target: run.id, message: text });
  }

  private async start(goal: string): Promise<void> {
    // The person is looking at the project's checkout, and would not see changes in a worktree.
    const input = { ...this.choices.forStart, goal, inPlace: true };
    const { result: run } = await this.ports.client.call(startCommand, input);
    await this.follow(run, { isReplay: false });
  }

  private liveRun(): Run | undefined {
    const run = this.following?.run;
    return run && !isFinal(run.state) ? run : undefined;
  }

  private async follow(run: Run, how: { isReplay: boolean }): Promise<void> {
    this.following?.stop();
    this.following = new Following(run, this.ports, this.voice);
    rememberRun(this.ports.sessionId, run.id);
    await this.following.start(how);
  }
}
