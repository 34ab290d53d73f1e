import { EventEmitter, once } from 'node:events';
import { resolve } from 'node:path';
import { sha256 } from '../../platform/hash.js';
import { isInside } from '../../platform/paths.js';
import { HalError } from '../../protocol/errors.js';
import type { Ask } from '../../protocol/events/index.js';
import { matchPermissionRules, strictestOf } from '../../protocol/permissions/matching.js';
import type { ToolUse } from '../../protocol/permissions/rules.js';
import type { Decision } from '../../protocol/requests/index.js';
import { objectionTo } from '../../protocol/roles/enforcement.js';
import { shorten } from '../../protocol/text.js';
import type { ToolPermissionCall } from '../../protocol/tool-calls.js';
import type { Harness, HarnessAsk } from '../harness/index.js';
import type { SessionRecord } from './record.js';
import type { SessionReporter } from './reporter.js';

const TEXT_LIMIT = 10_000;
const MAX_OPTIONS = 10;
const GRANTED: Decision = { granted: true, text: '' };
const DENIED_BY_RULE: Decision = {
  granted: false,
  text: "The project's permissions deny this. Do not try to get around them.",
};
const TURN_OVER: Decision = { granted: false, text: 'The turn has ended.' };

/** Undefined leaves the decision to the harness. */
type Ruling = Decision | 'ask' | 'approver' | undefined;

type OpenAsk = SessionRecord['asks'][number];

/** The open permissions and questions of a session and its descendants: the harness's, and Hal's own. */
export class SessionAsks {
  private readonly decisions = new EventEmitter<{ decided: [] }>().setMaxListeners(0);

  constructor(
    private readonly record: SessionRecord,
    private readonly deps: { harness: Harness; reporter: SessionReporter; save(): void },
  ) {}

  get isWaiting(): boolean {
    return this.record.asks.some(({ decision }) => decision === null);
  }

  /** Syncs with the harness's asks: answers those that the rules decide, and reports the rest to the hub. */
  async reconcile(): Promise<void> {
    const listed = await this.listed();
    for (const ask of listed) {
      // Resend a person's decision that the harness did not receive.
      const ruling =
        this.find(ask.id)?.decision ?? (ask.kind === 'permission' ? this.decideByRules(ask) : undefined);
      if (typeof ruling === 'object') await this.deps.harness.answer(this.record, ask.id, ruling);
      else this.open(ask.sessionId, describe(ask, ruling), null);
    }
    this.close(({ id, ownOf }) => !ownOf && !listed.some((ask) => ask.id === id));
  }

  /** Resolves if a tool call may go ahead, after a person's approval if a rule asks for one. */
  async authorize(call: ToolPermissionCall): Promise<void> {
    const ruling = this.judge(call) ?? GRANTED;
    const { granted, text } = typeof ruling === 'object' ? ruling : await this.askPerson(call, ruling);
    if (!granted) throw toolCallRefused(text);
  }

  /** Throws the real reason for a withheld tool. The harness would only say that it does not exist. */
  explainMissingTool({ id, sessionId, tool }: { id: string; sessionId: string; tool: string }): void {
    if (!this.record.withheld.includes(tool) || !this.record.role) return;
    throw toolCallRefused(
      this.denyByRole({ id, sessionId, use: { tool, subjects: [] } }, `use ${tool}`).text,
    );
  }

  async answer(askId: string, decision: Decision): Promise<void> {
    const ask = this.find(askId);
    if (!ask || ask.decision) return;

    // Kept until the turn ends, as a call that an agent restart cut off will ask again.
    ask.decision = decision;
    this.deps.reporter.askClosed(ask.sessionId, askId);
    this.deps.save();
    this.decisions.emit('decided');
    if (!ask.ownOf) await this.deps.harness.answer(this.record, askId, decision);
  }

  withdrawAll(): void {
    this.close(() => true);
  }

  /** The harness goes on listing the asks of a turn that was interrupted, until they are answered. */
  async dismissLeftovers(): Promise<void> {
    for (const { id } of await this.listed()) await this.deps.harness.answer(this.record, id, TURN_OVER);
  }

  private async listed(): Promise<HarnessAsk[]> {
    const sessionIds = [this.record.id, ...this.record.descendants];
    return (await this.deps.harness.asks(this.record)).filter(({ sessionId }) =>
      sessionIds.includes(sessionId),
    );
  }

  private find(askId: string): OpenAsk | undefined {
    return this.record.asks.find(({ id }) => id === askId);
  }

  private judge(call: Pick<ToolPermissionCall, 'id' | 'sessionId' | 'use'>): Ruling {
    const { role, permissions, contextFolder } = this.record;
    const objection = role && objectionTo(call.use, role, contextFolder);
    if (objection) return this.denyByRole(call, objection);

    // A role can only narrow: where it allows, the project's rules decide alone.
    const ofRole = matchPermissionRules(role?.permissions ?? [], call.use);
    const action = strictestOf([
      matchPermissionRules(permissions, call.use),
      ofRole === 'ask' || ofRole === 'approver' ? ofRole : 'allow',
    ]);
    if (action !== 'deny') return action === 'allow' ? GRANTED : action;

    this.deps.reporter.denied(call.sessionId, call.id, subjectOf(call.use));
    return DENIED_BY_RULE;
  }

  private denyByRole(
    { id, sessionId, use }: Pick<ToolPermissionCall, 'id' | 'sessionId' | 'use'>,
    objection: string,
  ): Decision {
    const name = this.record.role?.name;
    this.deps.reporter.denied(sessionId, id, subjectOf(use), name);
    return { granted: false, text: `The role ${name} may not ${objection}. Do not try to get around this.` };
  }

  private decideByRules(ask: Extract<HarnessAsk, { kind: 'permission' }>): Ruling {
    const ruling = this.judge(ask) ?? (this.mayRead(ask.readsIn) ? GRANTED : undefined);
    if (typeof ruling !== 'string') return ruling;

    // Where both Hal and the harness ask the same of one call, a person is asked once.
    const own = this.record.asks.findLast(
      ({ sessionId, ownOf }) =>
        sessionId === ask.sessionId && ownOf?.callId === ask.callId && ownOf.tool === ask.use.tool,
    );
    return own?.decision ?? ruling;
  }

  private mayRead(folders: string[] = []): boolean {
    const { readableFolders } = this.record.briefing;
    const isOpen = (folder: string): boolean =>
      readableFolders.some((open) => isInside(open, resolve(folder)));
    return folders.length > 0 && folders.every(isOpen);
  }

  private async askPerson(
    { id, sessionId, callId, use }: ToolPermissionCall,
    ruling: Ruling,
  ): Promise<Decision> {
    this.open(sessionId, describe({ kind: 'permission', id, sessionId, callId, use, detail: '' }, ruling), {
      callId,
      tool: use.tool,
    });
    for (;;) {
      const ask = this.find(id);
      if (!ask || ask.decision) return ask?.decision ?? TURN_OVER;
      await once(this.decisions, 'decided');
    }
  }

  private open(sessionId: string, ask: Ask, ownOf: OpenAsk['ownOf']): void {
    if (!this.find(ask.askId)) {
      this.record.asks.push({ id: ask.askId, sessionId, ownOf, decision: null });
      this.deps.save();
    }
    this.deps.reporter.asked(sessionId, ask);
  }

  private close(matches: (ask: OpenAsk) => boolean): void {
    const closing = this.record.asks.filter(matches);
    if (closing.length === 0) return;

    for (const { sessionId, id } of closing) this.deps.reporter.askClosed(sessionId, id);
    this.record.asks = this.record.asks.filter((ask) => !closing.includes(ask));
    this.decisions.emit('decided');
    this.deps.save();
  }
}

/** The model gets this as the tool's output, so it says explicitly that nothing ran. */
export function toolCallRefused(reason: string): HalError {
  return new HalError('forbidden', `This call was refused, and nothing ran. Reason: ${reason}`);
}

function subjectOf({ tool, subjects }: ToolUse): string {
  return [tool, subjects.join(', ')].filter(Boolean).join(': ');
}

function describe(ask: HarnessAsk, ruling: Ruling): Ask {
  const subject = ask.kind === 'permission' ? subjectOf(ask.use) : ask.text;
  const fingerprint = sha256(subject);
  return {
    askId: ask.id,
    kind: ask.kind,
    subject: shorten(subject, TEXT_LIMIT),
    detail: shorten(ask.detail, TEXT_LIMIT),
    options:
      ask.kind === 'question' ? ask.options.slice(0, MAX_OPTIONS).map((option) => shorten(option, 500)) : [],
    fingerprint,
    forApprover: ruling === 'approver' || undefined,
  };
}
