import { EventEmitter } from 'node:events';
import { HalError } from '../../protocol/errors.js';
import { toolCalled } from '../../protocol/events/index.js';
import { answerTool, type ToolAnswer } from '../../protocol/requests/index.js';
import { type EventSink, type RequestHandler, serve } from '../link/index.js';
import type { Session } from '../sessions/index.js';

/** The spool drops the data of a much larger event, and its call would then wait for ever. */
const MAX_CHARACTERS = 200_000;

/** Relays a tool call to the supervisor through the spool, and waits for its answer with no time limit. */
export class ToolRelay {
  readonly handler: RequestHandler;
  private readonly answers = new EventEmitter<Record<string, [ToolAnswer]>>();

  constructor(private readonly sink: EventSink) {
    this.handler = serve(answerTool, ({ callId, answer }) => {
      this.answers.emit(`answer/${callId}`, answer);
      return {};
    });
  }

  async call(
    { id, tool, args }: { id: string; tool: string; args: unknown },
    session: Session,
  ): Promise<string> {
    if (JSON.stringify(args).length > MAX_CHARACTERS)
      throw new HalError(
        'too_large',
        `${tool} did nothing, as its arguments have over ${MAX_CHARACTERS} characters.`,
      );

    const { project, runId, id: sessionId } = session.record;
    const answered = new Promise<ToolAnswer>((resolve) => this.answers.once(`answer/${id}`, resolve));
    this.sink.emit(toolCalled, { project, runId, sessionId }, { callId: id, tool, args });

    const { ok, text, endsTurn } = await answered;
    if (!ok) throw new HalError('bad_request', text);
    if (endsTurn) await session.yieldTurn();
    return text;
  }
}
