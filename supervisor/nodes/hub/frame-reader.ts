import type { WebSocket } from 'ws';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { codeOf, HalError, messageOf } from '../../../protocol/errors.js';
import { type Hello, NodeFrame, parseFrame } from '../../../protocol/wire.js';
import { refuse } from './node-socket.js';

const HELLO_TIMEOUT_MS = 15_000;

const CompiledFrame = z.compile(NodeFrame);

type Receiver = (frame: NodeFrame) => void;

/** Reads a socket's frames: a hello, which `greet` answers with the receiver of all the rest. */
export function readFrames(socket: WebSocket, log: Logger, greet: (hello: Hello) => Promise<Receiver>): void {
  const helloTimer = setTimeout(
    () => fail(new HalError('bad_frame', 'No hello came.')),
    HELLO_TIMEOUT_MS,
  ).unref();
  let receive: Receiver = expectHello;

  function fail(thrown: unknown): void {
    const error = HalError.from(thrown);
    log.warn(`A node's connection is refused: ${error.explanation}`);
    receive = () => {};
    refuse(socket, error);
  }

  function expectHello(frame: NodeFrame): void {
    if (frame.type !== 'hello')
      throw new HalError('bad_frame', `The first frame must be a hello, not "${frame.type}".`);
    clearTimeout(helloTimer);

    // A node need not wait for its welcome.
    const early: NodeFrame[] = [];
    receive = (next) => early.push(next);
    greet(frame)
      .then((receiver) => {
        receive = receiver;
        for (const next of early) receiver(next);
      })
      .catch(fail);
  }

  socket.on('message', (data: Buffer) => {
    try {
      const frame = parseFrame(CompiledFrame, data.toString());
      if (frame) receive(frame);
    } catch (error) {
      fail(error);
    }
  });
  socket.on('close', () => clearTimeout(helloTimer));
  // ws has already closed the socket with the fitting code: 1009 for a frame that is too large.
  socket.on('error', (error) => {
    const isOversized = codeOf(error) === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH';
    const cause = isOversized ? 'A frame is larger than 1 MiB.' : `${messageOf(error)}.`;
    log.warn(`A node's connection is refused: ${new HalError('bad_frame', cause).explanation}`);
  });
}
