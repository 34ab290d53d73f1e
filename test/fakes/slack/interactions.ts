// The app's answers to commands and clicks, and which interaction each belongs to.
import { Refusal } from '../server.js';
import { editMessage } from './messages.js';

function noteReply(interaction, message) {
  if (!interaction.replies.includes(message)) interaction.replies.push(message);
  interaction.writes += 1;
}

export function createInteractions({ store, responseUrlLifetimeMs }) {
  const { createMessage } = store;
  const interactions = new Map(); // by the id used in both trigger_id and response_url

  /** Counts a Web API call as a reply to the newest interaction that is still waiting and that it concerns. */
  function noteIfConcerned(concerns, message) {
    const interaction = [...interactions.values()].findLast(
      (candidate) => candidate.waiting && concerns(candidate),
    );
    if (interaction) noteReply(interaction, message);
  }

  /** A reply through the acknowledgement or the response URL. After a click it replaces the message by default. */
  function respond(interaction, body) {
    const { source, channel, user } = interaction;
    if (source && body.delete_original)
      return noteReply(interaction, Object.assign(source, { deleted: true }));
    if (source && String(body.replace_original) !== 'false')
      return noteReply(interaction, editMessage(source, body));
    const audience = body.response_type === 'in_channel' ? {} : { ephemeral: true, visibleTo: user };
    return noteReply(interaction, createMessage(channel, body, audience));
  }

  function handleResponseUrl(id, body) {
    const interaction = interactions.get(id);
    if (!interaction || Date.now() - interaction.at > responseUrlLifetimeMs)
      throw new Refusal(404, 'expired_url');
    if (++interaction.urlUses > 5) throw new Refusal(404, 'used_url');
    try {
      respond(interaction, body);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(400, error.body) : error;
    }
    return 'ok';
  }

  return { interactions, noteIfConcerned, respond, handleResponseUrl };
}
