// What a person does. Input that Slack's own app would not let through throws here.
import { randomUUID } from 'node:crypto';
import { idMatcher, settle, waitFor } from '../server.js';
import { wire } from './messages.js';

export interface Actor {
  user?: string;
  channel?: string;
  until?: 'ack' | 'reply';
  timeoutMs?: number;
}

type MessageOrTs = { ts: string; channel?: string } | string;

interface ClickOptions extends Omit<Actor, 'channel'> {
  message?: MessageOrTs;
  value?: string;
  stale?: boolean;
}

interface SayOptions extends Pick<Actor, 'user' | 'channel'> {
  thread?: MessageOrTs;
}

const escapeText = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export function createPerson({ ids, url, socket, store, answers, slashCommands, settleMs }) {
  const { waitForConnection, sendEnvelope, acknowledged } = socket;
  const { messages, nextTs, eventPayload, createMessage } = store;
  const { interactions, respond } = answers;

  const interactiveBase = (user) => ({
    api_app_id: ids.app,
    team: { id: ids.team, domain: 'test' },
    user: { id: user, username: user.toLowerCase(), team_id: ids.team },
    is_enterprise_install: false,
  });

  /** Sends one envelope, then waits for its acknowledgement and (unless `until` is 'ack') for a first reply. */
  async function interact(
    type,
    buildPayload,
    { user = ids.user, channel = ids.channel, source, until = 'reply', timeoutMs = 10_000 },
  ) {
    await waitForConnection();
    const id = randomUUID();
    const interaction = {
      user,
      channel,
      source,
      at: Date.now(),
      replies: [],
      writes: 0,
      urlUses: 0,
      waiting: true,
    };
    interactions.set(id, interaction);
    const envelope = sendEnvelope(
      type,
      buildPayload({ user, channel, trigger_id: id, response_url: `${url}/respond/${id}` }),
    );
    try {
      await acknowledged(envelope);
      const { ackPayload } = envelope;
      if (type === 'slash_commands' && (ackPayload?.text || ackPayload?.blocks))
        respond(interaction, ackPayload);
      if (until === 'reply')
        await waitFor(() => interaction.writes || interaction.view, {
          timeoutMs,
          what: 'a reply (see `rejected`)',
        });
      await settle(() => interaction.writes, settleMs);
    } finally {
      interaction.waiting = false;
    }
    return {
      ackMs: envelope.ackMs,
      ackPayload: envelope.ackPayload,
      view: interaction.view,
      replies: interaction.replies, // live: later response URL posts appear here
      get message() {
        return interaction.replies[0];
      },
      get text() {
        return interaction.replies.map(({ shown }) => shown).join('\n');
      },
      submit: (fields) => submitView(interaction, fields),
    };
  }

  async function command(line: string, actor: Actor = {}) {
    const [, name, text] = /^(\S+)\s*(.*)$/s.exec(line);
    if (!slashCommands.includes(name)) throw new Error(`${name} is not a slash command of this app`);
    return interact(
      'slash_commands',
      ({ user, channel, ...links }) => ({
        command: name,
        text,
        team_id: ids.team,
        team_domain: 'test',
        api_app_id: ids.app,
        is_enterprise_install: 'false',
        channel_id: channel,
        channel_name: 'general',
        user_id: user,
        user_name: user.toLowerCase(),
        ...links,
      }),
      actor,
    );
  }

  /** Presses a button on `message`, or on the newest message that has it. `value` picks among equal action ids. */
  async function click(
    actionId: string | RegExp,
    { message, value, stale = false, ...actor }: ClickOptions = {},
  ) {
    const wanted = idMatcher(actionId);
    const buttonIn = (candidate) =>
      [...candidate.blocks, ...candidate.attachments.flatMap((attachment) => attachment.blocks ?? [])]
        .flatMap((block, index) =>
          (block.elements ?? [block.accessory]).map((item) => ({
            ...item,
            block_id: block.block_id ?? `b${index}`,
          })),
        )
        .find(
          (item) =>
            item.type === 'button' &&
            wanted(item.action_id ?? '') &&
            (value === undefined || item.value === value),
        );
    const source = message
      ? messages.find(({ ts }) => ts === (message.ts ?? message))
      : messages.findLast((candidate) => !candidate.deleted && buttonIn(candidate));
    // `stale` is a person whose screen still shows a button that an update has removed.
    const button =
      source &&
      (buttonIn(source) ?? (stale && { type: 'button', action_id: actionId, block_id: 'b0', value }));
    if (!button) throw new Error(`No button ${actionId}`);
    return interact(
      'interactive',
      ({ user, channel, ...links }) => ({
        type: 'block_actions',
        ...interactiveBase(user),
        ...links,
        channel: { id: channel, name: 'general' },
        container: {
          type: 'message',
          message_ts: source.ts,
          thread_ts: source.thread_ts,
          channel_id: channel,
          is_ephemeral: source.ephemeral,
        },
        message: source.ephemeral ? undefined : wire(source),
        actions: [{ ...button, action_ts: nextTs() }],
      }),
      { ...actor, channel: source.channel, source },
    );
  }

  /** Submits the modal an interaction opened. `fields` is keyed by the inputs' action ids. */
  async function submitView({ view, user, channel, source }, fields) {
    if (!view) throw new Error('The app did not open a modal');
    const values = {};
    view.blocks.forEach(({ type, element, optional, block_id }, index) => {
      if (type !== 'input') return;
      const value = fields[element.action_id] ?? element.initial_value ?? null;
      if (!value && !optional) throw new Error(`Input "${element.action_id}" is required`);
      values[block_id ?? `b${index}`] = { [element.action_id]: { type: element.type, value } };
    });
    return interact(
      'interactive',
      ({ trigger_id }) => ({
        type: 'view_submission',
        ...interactiveBase(user),
        trigger_id,
        response_urls: [],
        view: { ...view, state: { values } },
      }),
      { user, channel, source, until: 'ack' },
    );
  }

  /** A person types a message, in a thread when `thread` (a message or its ts) is given. */
  async function say(text: string, { user = ids.user, channel = ids.channel, thread }: SayOptions = {}) {
    await waitForConnection();
    const body = { text: escapeText(text), thread_ts: thread?.ts ?? thread };
    const message = createMessage(thread?.channel ?? channel, body, { user, bot_id: undefined });
    await acknowledged(
      sendEnvelope('events_api', eventPayload(message), { retry_attempt: 0, retry_reason: '' }),
    );
    return message;
  }

  /** Delivers a typed message again with the same event_id, as Slack does when it misses an acknowledgement. */
  const redeliver = (message) =>
    acknowledged(
      sendEnvelope('events_api', eventPayload(message), { retry_attempt: 1, retry_reason: 'timeout' }),
    );

  return { command, click, say, redeliver };
}
