// What a person does. Input that Discord's own app would not let through throws here.
import { randomUUID } from 'node:crypto';
import { idMatcher, lengthOf, settle, waitFor } from '../server.js';
import { commandData } from './command-input.js';
import { PERMISSIONS, memberOf, permissionsOf, snowflake, userOf } from './guild.js';
import { Callback, InteractionType } from './interactions.js';
import { ComponentType, modalInput, textOf } from './message-rules.js';

export interface Actor {
  user?: string;
  roles?: string[];
  /** A permission bit set in decimal; by default, what the roles give. */
  permissions?: string;
  channel?: string;
  until?: 'ack' | 'reply';
  timeoutMs?: number;
}

type MessageOrId = { id: string } | string;

interface ClickOptions extends Actor {
  message?: MessageOrId;
  values?: string[];
  stale?: boolean;
}

interface SayOptions extends Pick<Actor, 'user' | 'roles' | 'channel'> {
  bot?: boolean;
  replyTo?: MessageOrId;
}

export function createPerson({
  ids,
  gateway,
  channels,
  store,
  registry,
  interactions,
  ackDeadlineMs,
  settleMs,
}) {
  const { channelById } = channels;
  const { messages, findMessage, createMessage, wire } = store;
  const stored = (message: MessageOrId) =>
    messages.find(({ id }) => id === (typeof message === 'string' ? message : message.id));

  async function interact(type: number, data, actor: Actor, source?) {
    const {
      user = ids.user,
      roles = [],
      permissions = permissionsOf(ids, roles),
      timeoutMs = 10_000,
      until = 'reply',
    } = actor;
    const channelId = source?.channel_id ?? actor.channel ?? ids.channel;
    await waitFor(gateway.isConnected, { what: 'a gateway connection' });
    const interaction = {
      id: snowflake(),
      token: randomUUID(),
      type,
      channelId,
      source,
      at: Date.now(),
      replies: [],
      writes: 0,
    };
    interactions.open(interaction);
    gateway.dispatch('INTERACTION_CREATE', {
      id: interaction.id,
      token: interaction.token,
      type,
      data,
      version: 1,
      application_id: ids.application,
      guild_id: ids.guild,
      channel_id: channelId,
      channel: channelById(channelId),
      message: source && wire(source),
      member: { ...memberOf(userOf(user), roles), permissions },
      app_permissions: PERMISSIONS,
      locale: 'en-US',
      guild_locale: 'en-US',
      entitlements: [],
      context: 0,
      authorizing_integration_owners: { 0: ids.guild },
      attachment_size_limit: 10 * 1024 * 1024,
    });

    await waitFor(() => interaction.callback, {
      timeoutMs: ackDeadlineMs,
      what: 'the acknowledgement (Discord shows "The application did not respond"; see `rejected`)',
    });
    if (interaction.callback === Callback.deferReply && until === 'reply') {
      await waitFor(() => interaction.replies.length, {
        timeoutMs,
        what: 'the deferred reply (see `rejected`)',
      });
    }
    await settle(() => interaction.writes, settleMs);
    return {
      kind: Object.keys(Callback).find((name) => Callback[name] === interaction.callback),
      ackMs: interaction.ackMs,
      modal: interaction.modal,
      choices: interaction.choices,
      replies: interaction.replies, // live: later follow-ups and edits appear here
      get message() {
        return interaction.replies[0];
      },
      get text() {
        return interaction.replies.map(textOf).join('\n');
      },
      submit: (fields, overrides?: Actor) => submitModal(interaction, fields, { ...actor, ...overrides }),
    };
  }

  /** Presses a button (or picks `values` in a select) on `message`, or on the newest message that has it. */
  async function click(
    customId: string | RegExp,
    { message, values, stale = false, ...actor }: ClickOptions = {},
  ) {
    const wanted = idMatcher(customId);
    const controlIn = (candidate) =>
      candidate.components
        .flatMap((row) => row.components)
        .find((child) => child.custom_id && wanted(child.custom_id));
    const source = message
      ? stored(message)
      : messages.findLast((candidate) => !candidate.deleted && controlIn(candidate));
    const control = source && controlIn(source);
    // `stale` is a person whose screen still shows a button that an edit has removed or disabled.
    if (!source || (!stale && (!control || control.disabled)))
      throw new Error(`No enabled component ${customId}`);
    const data = {
      custom_id: control?.custom_id ?? customId,
      component_type: control?.type ?? ComponentType.button,
      values,
    };
    return interact(InteractionType.component, data, actor, source);
  }

  async function submitModal({ modal, source, channelId }, fields, actor) {
    if (!modal) throw new Error('The bot did not answer with a modal');
    const holders = modal.components.filter((holder) => modalInput(holder).type === ComponentType.textInput);
    const components = holders.map((holder, index) => {
      const input = modalInput(holder);
      const value = fields[input.custom_id] ?? input.value ?? '';
      if ((input.required !== false && !value) || lengthOf(value) > (input.max_length ?? 4000)) {
        throw new Error(`Discord would not submit this value for "${input.custom_id}"`);
      }
      const filled = { type: input.type, id: 2 * index + 2, custom_id: input.custom_id, value };
      return {
        type: holder.type,
        id: 2 * index + 1,
        ...(holder.component ? { component: filled } : { components: [filled] }),
      };
    });
    return interact(
      InteractionType.modalSubmit,
      { custom_id: modal.custom_id, components },
      { ...actor, channel: channelId },
      source,
    );
  }

  const command = async (line: string, values = {}, actor: Actor = {}) =>
    interact(InteractionType.command, commandData(registry.commands(), line, values), actor);

  async function autocomplete(line: string, values, focused: string, actor: Actor = {}) {
    const data = commandData(registry.commands(), line, values, focused);
    return (await interact(InteractionType.autocomplete, data, actor)).choices;
  }

  /** Types in a channel or thread; a reply goes by default to where the message it answers is. */
  function say(
    content: string,
    { channel, user = ids.user, roles = [], bot = false, replyTo }: SayOptions = {},
  ) {
    const answered = replyTo && stored(replyTo);
    const channelId = channel ?? answered?.channel_id ?? ids.channel;
    if (replyTo && !findMessage(channelId, answered?.id)) {
      throw new Error(`The message to reply to is not in channel ${channelId}`);
    }
    const author = { ...userOf(user), bot };
    return createMessage(
      channelId,
      { content },
      { author, member: memberOf(undefined, roles), replyTo: answered },
    );
  }

  return { command, autocomplete, click, say };
}
