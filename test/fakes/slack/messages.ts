// The workspace's messages: checking, storing and editing them, and the events they cause.
import { lengthOf, parsed } from '../server.js';
import { blockProblems } from './block-rules.js';
import { apiError } from './errors.js';
import { pingsOf, shownText } from './reading.js';

const SWITCHES = ['unfurl_links', 'unfurl_media', 'mrkdwn', 'reply_broadcast'];
/** A form-encoded request carries booleans as text. */
const BOOLEANS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

/** The display arguments that were given, which the message keeps so that a test can read them. */
function settingsOf(body) {
  const invalid = (name: string) =>
    apiError('invalid_arguments', [`[ERROR] invalid value [json-pointer:/${name}]`]);
  const settings: Record<string, boolean | string | undefined> = {};
  for (const name of SWITCHES.filter((candidate) => body[candidate] !== undefined)) {
    if (!BOOLEANS.has(String(body[name]))) throw invalid(name);
    settings[name] = BOOLEANS.get(String(body[name]));
  }
  if (body.parse === undefined) return settings;
  if (body.parse !== 'none' && body.parse !== 'full') throw invalid('parse');
  return { ...settings, parse: body.parse };
}

/** Validates a message body and returns the fields it sets. Slack cuts text beyond 40,000 characters. */
function contentOf(body) {
  const blocks = parsed(body.blocks) ?? [];
  const attachments = parsed(body.attachments) ?? [];
  const problems = [blocks, ...attachments.map((attachment) => attachment.blocks ?? [])].flatMap((list) =>
    blockProblems(list),
  );
  if (problems.length > 0) throw apiError('invalid_blocks', problems);
  if (!body.text && blocks.length === 0 && attachments.length === 0) throw apiError('no_text');
  const text = (body.text ?? '').slice(0, 40_000);
  const visible = {
    text,
    blocks: [...blocks, ...attachments.flatMap((attachment) => attachment.blocks ?? [])],
  };
  // Undocumented, but reported in slackapi/bolt-js issue 2509 at about 13,200 characters.
  if (blocks.length > 0 && lengthOf(shownText(visible)) > 13_000) throw apiError('msg_blocks_too_long');
  const linkNames = ['true', '1'].includes(String(body.link_names)) || body.parse === 'full';
  return {
    ...settingsOf(body),
    text,
    blocks,
    attachments,
    shown: shownText(visible),
    pings: pingsOf(visible, linkNames),
  };
}

export function wire({ ts, thread_ts, user, bot_id, text, blocks, reply_broadcast }) {
  const subtype = thread_ts && reply_broadcast ? 'thread_broadcast' : undefined;
  return {
    type: 'message',
    subtype,
    ts,
    thread_ts,
    user,
    bot_id,
    text,
    blocks: blocks.length > 0 ? blocks : undefined,
  };
}

export const editMessage = (message, body) =>
  Object.assign(message, contentOf(body), { edits: message.edits + 1 });

export function createMessages({ ids, socket }) {
  const { isConnected, sendEnvelope } = socket;
  const messages = [];

  let counter = 0;
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${String(++counter).padStart(6, '0')}`;

  function eventPayload(message) {
    return {
      type: 'event_callback',
      team_id: ids.team,
      api_app_id: ids.app,
      event_id: `Ev${message.ts.replace('.', '')}`,
      event_time: Math.floor(Number(message.ts)),
      authorizations: [
        { team_id: ids.team, user_id: ids.botUser, is_bot: true, is_enterprise_install: false },
      ],
      event: { ...wire(message), channel: message.channel, channel_type: 'channel', event_ts: message.ts },
    };
  }

  function checkChannel(channel) {
    if (channel === ids.unjoinedChannel) throw apiError('not_in_channel');
    if (channel !== ids.channel && channel !== ids.otherChannel) throw apiError('channel_not_found');
  }

  function createMessage(channel, body, extra = {}) {
    const message = {
      ts: nextTs(),
      channel,
      thread_ts: body.thread_ts,
      user: ids.botUser,
      bot_id: ids.bot,
      ephemeral: false,
      deleted: false,
      edits: 0,
      reactions: [],
      ...contentOf(body),
      ...extra,
    };
    messages.push(message);
    // As in Slack, the app also hears its own messages.
    if (message.bot_id === ids.bot && !message.ephemeral && isConnected())
      sendEnvelope('events_api', eventPayload(message));
    return message;
  }

  function messageAt(channel, ts) {
    checkChannel(channel);
    const found = messages.find((message) => message.channel === channel && message.ts === ts);
    if (!found || found.ephemeral || found.deleted) throw apiError('message_not_found');
    return found;
  }

  return { messages, nextTs, eventPayload, checkChannel, createMessage, messageAt };
}
