// The bot's answers to interactions: the one callback, then follow-ups through the webhook.
import { Reply } from '../server.js';
import { checkChoices } from './command-rules.js';
import { apiError } from './errors.js';
import { checkMessage, checkModal } from './message-rules.js';
import { Flag } from './messages.js';

export const InteractionType = { command: 2, component: 3, autocomplete: 4, modalSubmit: 5 };
export const Callback = { reply: 4, deferReply: 5, deferUpdate: 6, update: 7, choices: 8, modal: 9 };

function allowedCallbacks({ type, source }) {
  if (type === InteractionType.autocomplete) return [Callback.choices];
  return [
    Callback.reply,
    Callback.deferReply,
    ...(source ? [Callback.deferUpdate, Callback.update] : []),
    ...(type === InteractionType.modalSubmit ? [] : [Callback.modal]),
  ];
}

function noteReply(interaction, message) {
  if (!interaction.replies.includes(message)) interaction.replies.push(message);
  interaction.writes += 1;
  return message;
}

export function createInteractions({ ids, store, ackDeadlineMs, interactionLifetimeMs }) {
  const { createMessage, editMessage, wire } = store;
  const interactions = new Map(); // by interaction token

  const createReply = (interaction, body) =>
    createMessage(interaction.channelId, body, {
      webhook_id: ids.application,
      application_id: ids.application,
    });

  function callback(params, { type, data = {} }, request) {
    const interaction = interactions.get(params.token);
    if (interaction?.callback) throw apiError(400, 40060, 'Interaction has already been acknowledged.');
    if (interaction?.id !== params.id || Date.now() - interaction.at > ackDeadlineMs) {
      throw apiError(404, 10062, 'Unknown interaction');
    }
    if (!allowedCallbacks(interaction).includes(type)) throw apiError(400, 50035, 'Invalid Form Body');

    if (type === Callback.reply) {
      checkMessage(data, 'data');
      interaction.original = noteReply(interaction, createReply(interaction, data));
    } else if (type === Callback.deferReply) {
      interaction.original = createReply(interaction, { flags: (data.flags ?? 0) | Flag.loading });
    } else if (type === Callback.update) {
      interaction.original = noteReply(interaction, editMessage(interaction.source, data, 'data'));
    } else if (type === Callback.deferUpdate) {
      interaction.original = interaction.source;
    } else if (type === Callback.modal) {
      checkModal(data);
      interaction.modal = data;
    } else {
      checkChoices(data.choices);
      interaction.choices = data.choices ?? [];
    }
    interaction.callback = type;
    interaction.ackMs = Date.now() - interaction.at;

    if (request.query.get('with_response') !== 'true') return new Reply(204);
    const { original } = interaction;
    return {
      interaction: {
        id: interaction.id,
        type: interaction.type,
        response_message_id: original?.id,
        response_message_loading: type === Callback.deferReply,
        response_message_ephemeral: original?.ephemeral,
      },
      resource: { type, message: original && wire(original) },
    };
  }

  function interactionByToken(params) {
    const interaction = interactions.get(params.token);
    if (!interaction?.callback) throw apiError(404, 10015, 'Unknown Webhook');
    if (Date.now() - interaction.at > interactionLifetimeMs)
      throw apiError(401, 50027, 'Invalid Webhook Token');
    return interaction;
  }

  function webhookMessage(params) {
    const { original, replies } = interactionByToken(params);
    const found =
      params.messageId === '@original' ? original : replies.find(({ id }) => id === params.messageId);
    if (!found || found.deleted) throw apiError(404, 10008, 'Unknown Message');
    return found;
  }

  /** The first follow-up after a deferred reply fills in the "thinking" message and keeps its visibility. */
  function followUp(params, body) {
    const interaction = interactionByToken(params);
    checkMessage(body);
    const stillThinking = interaction.original?.flags & Flag.loading;
    return wire(
      noteReply(
        interaction,
        stillThinking ? editMessage(interaction.original, body) : createReply(interaction, body),
      ),
    );
  }

  const editReply = (params, body) =>
    wire(noteReply(interactionByToken(params), editMessage(webhookMessage(params), body)));

  const open = (interaction) => interactions.set(interaction.token, interaction);

  return { open, callback, followUp, webhookMessage, editReply };
}
