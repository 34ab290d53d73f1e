// Discord's documented limits on messages and modals, and whom a message notifies.
import { Refusal, lengthOf } from '../server.js';
import { Form, apiError } from './errors.js';

export const ComponentType = { row: 1, button: 2, stringSelect: 3, textInput: 4, label: 18 };
const LINK_BUTTON = 5;

/** The embed texts that count towards the 6000-character total. */
function embedTexts(embed) {
  const fields = (embed.fields ?? []).flatMap((field) => [field.name, field.value]);
  return [embed.title, embed.description, ...fields, embed.footer?.text, embed.author?.name].filter(Boolean);
}

/** Everything a person reads in a message: its content and the text of its embeds. */
export const textOf = (message) =>
  [message.content, ...message.embeds.flatMap(embedTexts)].filter(Boolean).join('\n');

function checkEmbeds(form, path, embeds) {
  form.atMost(path, embeds, 10);
  embeds.forEach((embed, index) => {
    const here = `${path}.${index}`;
    if (embedTexts(embed).length === 0 && !embed.image && !embed.thumbnail) {
      form.required(`${here}.description`, undefined);
    }
    form.atMost(`${here}.title`, embed.title, 256);
    form.atMost(`${here}.description`, embed.description, 4096);
    form.atMost(`${here}.footer.text`, embed.footer?.text, 2048);
    form.atMost(`${here}.author.name`, embed.author?.name, 256);
    form.atMost(`${here}.fields`, embed.fields, 25);
    embed.fields?.forEach((field, at) => {
      form.required(`${here}.fields.${at}.name`, field.name, 256);
      form.required(`${here}.fields.${at}.value`, field.value, 1024);
    });
  });
  if (lengthOf(embeds.flatMap(embedTexts).join('')) > 6000) {
    form.add(path, 'MAX_EMBED_SIZE_EXCEEDED', 'Embed size exceeds maximum size of 6000');
  }
}

function checkRows(form, path, rows) {
  form.atMost(path, rows, 5);
  const customIds = new Set();
  rows.forEach((row, index) => {
    const rowPath = `${path}.${index}.components`;
    if (row.type !== ComponentType.row)
      throw new Refusal(501, 'The fake supports action rows only, not Components V2');
    const children = row.components ?? [];
    const onlyButtons = children.every((child) => child.type === ComponentType.button);
    form.required(rowPath, children, onlyButtons ? 5 : 1);
    children.forEach((child, at) => {
      const here = `${rowPath}.${at}`;
      if (child.type === ComponentType.button && !child.emoji)
        form.required(`${here}.label`, child.label, 80);
      else form.atMost(`${here}.label`, child.label, 80);
      if (child.style === LINK_BUTTON) return form.required(`${here}.url`, child.url, 512);
      if (child.type === ComponentType.stringSelect) form.required(`${here}.options`, child.options, 25);
      form.required(`${here}.custom_id`, child.custom_id, 100);
      if (customIds.has(child.custom_id)) {
        form.add(
          `${here}.custom_id`,
          'COMPONENT_CUSTOM_ID_DUPLICATED',
          'Component custom id cannot be duplicated',
        );
      }
      return customIds.add(child.custom_id);
    });
  });
}

/** Checks a message as it would be after a create or an edit. `path` is 'data' inside a callback. */
export function checkMessage(message, path = '') {
  const form = new Form();
  form.atMost(`${path}.content`, message.content, 2000);
  form.atMost(`${path}.nonce`, message.nonce, 25);
  form.atMost(`${path}.attachments`, message.attachments, 10);
  checkEmbeds(form, `${path}.embeds`, message.embeds ?? []);
  checkRows(form, `${path}.components`, message.components ?? []);
  for (const kind of ['users', 'roles']) {
    if (message.allowed_mentions?.parse?.includes(kind) && message.allowed_mentions[kind]?.length) {
      const text = `parse:["${kind}"] and ${kind}: [ids...] are mutually exclusive.`;
      form.add(`${path}.allowed_mentions`, 'MESSAGE_ALLOWED_MENTIONS_PARSE_EXCLUSIVE', text);
    }
  }
  form.finish();
  const parts = [message.content?.trim(), message.embeds, message.components, message.attachments];
  if (!parts.some((part) => part?.length)) throw apiError(400, 50006, 'Cannot send an empty message');
}

/** A modal holds each input either in a label component or in an action row. */
export const modalInput = (holder) => holder.component ?? holder.components?.[0] ?? {};

export function checkModal(modal = {}) {
  const form = new Form();
  form.required('data.custom_id', modal.custom_id, 100);
  form.required('data.title', modal.title, 45);
  form.required('data.components', modal.components, 5);
  modal.components?.forEach((holder, index) => {
    if (holder.type !== ComponentType.row && holder.type !== ComponentType.label) return;
    const input = modalInput(holder);
    const here = `data.components.${index}`;
    form.required(`${here}.label`, holder.label ?? input.label, 45);
    form.required(`${here}.custom_id`, input.custom_id, 100);
    form.atMost(`${here}.placeholder`, input.placeholder, 100);
    form.atMost(`${here}.value`, input.value, 4000);
  });
  form.finish();
}

/**
 * Whom a message notifies. Without `allowed_mentions`, an interaction's reply notifies users only;
 * any other message notifies anyone it mentions, and the author of the message it replies to.
 */
export function pingsOf({
  content,
  allowed_mentions: allowedMentions,
  webhook_id: fromInteraction,
  replyTo,
}) {
  const allowed = allowedMentions ?? { parse: fromInteraction ? ['users'] : ['users', 'roles', 'everyone'] };
  const parses = (kind) => allowed.parse?.includes(kind) ?? false;
  const ids = (pattern, kind) =>
    [...content.matchAll(pattern)]
      .map((found) => found[1])
      .filter((id) => parses(kind) || allowed[kind]?.includes(id));
  const users = ids(/<@!?(\d+)>/g, 'users');
  const notifiesReplied = replyTo && (!allowedMentions || allowedMentions.replied_user);
  if (notifiesReplied && !users.includes(replyTo.author.id)) users.push(replyTo.author.id);
  return {
    everyone: parses('everyone') && /@(everyone|here)/.test(content),
    users,
    roles: ids(/<@&(\d+)>/g, 'roles'),
  };
}
