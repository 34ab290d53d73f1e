// Discord's gateway (v10, JSON, uncompressed): hello, identify, heartbeat, and resume with replay.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const Op = {
  dispatch: 0,
  heartbeat: 1,
  identify: 2,
  resume: 6,
  invalidSession: 9,
  hello: 10,
  heartbeatAck: 11,
};
export const Intent = { guilds: 1 << 0, guildMessages: 1 << 9, messageContent: 1 << 15 };
const PRIVILEGED = (1 << 1) | (1 << 8) | Intent.messageContent;

/** `greeting(sessionId)` returns the events a new session starts with, as `[name, data]` pairs. */
export function startGateway({ server, token, privilegedIntents, heartbeatMs, greeting }) {
  let isDown = false;
  const sockets = new WebSocketServer({ server, verifyClient: (_info, answer) => answer(!isDown, 503) });
  const sessions = new Map();
  const stats = { identifies: 0, resumes: 0 };
  const send = (socket, payload) => socket?.send(JSON.stringify({ s: null, t: null, d: null, ...payload }));

  /** Events are logged even while the session has no socket, so that a resume can replay them. */
  function emit(session, name, data) {
    const event = { op: Op.dispatch, s: session.log.length + 1, t: name, d: structuredClone(data) };
    session.log.push(event);
    send(session.socket, event);
  }

  function identify(socket, data) {
    if (data.token?.replace(/^Bot /, '') !== token) return socket.close(4004, 'Authentication failed.');
    if (data.intents & PRIVILEGED && !privilegedIntents) return socket.close(4014, 'Disallowed intent(s).');
    const session = { id: randomUUID(), socket, intents: data.intents, log: [] };
    sessions.set(session.id, session);
    stats.identifies += 1;
    for (const [name, payload] of greeting(session.id)) emit(session, name, payload);
    return undefined;
  }

  function resume(socket, data) {
    const session = sessions.get(data.session_id);
    if (!session) return send(socket, { op: Op.invalidSession, d: false });
    session.socket = socket;
    stats.resumes += 1;
    for (const event of session.log.slice(data.seq)) send(socket, event);
    return emit(session, 'RESUMED', {});
  }

  sockets.on('connection', (socket) => {
    socket.on('error', () => socket.terminate());
    socket.on('message', (raw: Buffer) => {
      const { op, d: data } = JSON.parse(raw.toString());
      if (op === Op.heartbeat) send(socket, { op: Op.heartbeatAck });
      if (op === Op.identify) identify(socket, data);
      if (op === Op.resume) resume(socket, data);
    });
    socket.on('close', (code) => {
      const session = [...sessions.values()].find((candidate) => candidate.socket === socket);
      if (!session) return;
      session.socket = undefined;
      if (code === 1000 || code === 1001) sessions.delete(session.id); // a clean close ends the session
    });
    send(socket, { op: Op.hello, d: { heartbeat_interval: heartbeatMs } });
  });

  return {
    stats,
    setDown: (down: boolean) => (isDown = down),
    openSockets: () => sockets.clients.size,
    isConnected: () => [...sessions.values()].some((session) => session.socket),

    /** Sends to sessions that hold `intent` (0: all). `data` may be a function of the session's intents. */
    dispatch(name, data, intent = 0) {
      for (const session of sessions.values()) {
        if (intent && !(session.intents & intent)) continue;
        emit(session, name, typeof data === 'function' ? data(session.intents) : data);
      }
    },

    /** Closes the connection. With `resumable: false` the client has to identify again and misses events. */
    drop: ({ code = 4000, resumable = true } = {}) => {
      for (const session of sessions.values()) {
        session.socket?.close(code, 'Dropped by the test');
        session.socket = undefined;
      }
      if (!resumable) sessions.clear();
    },

    close() {
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
  };
}
