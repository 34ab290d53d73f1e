// What a Slack message shows, and whom it notifies.

/** Rich text mentions someone only through an element of its own, never through markup in a text. */
function mentionOf(inline): string | undefined {
  if (inline.type === 'user') return `<@${inline.user_id}>`;
  if (inline.type === 'usergroup') return `<!subteam^${inline.usergroup_id}>`;
  if (inline.type === 'broadcast') return `<!${inline.range}>`;
  return undefined;
}

function inlineText(inline): string {
  if (inline.type === 'emoji') return `:${inline.name}:`;
  if (inline.type === 'channel') return `<#${inline.channel_id}>`;
  return mentionOf(inline) ?? inline.text ?? inline.url ?? inline.fallback ?? '';
}

/** Every text object inside a tree of blocks, in reading order. A run of rich text counts as one. */
function textObjects(node) {
  if (node === null || typeof node !== 'object') return [];
  if (typeof node.text === 'string') return [node];
  if (/^rich_text_(section|preformatted|quote)$/.test(node.type)) {
    const text = node.elements.map(inlineText).join('');
    return [{ type: node.type, text, mentions: node.elements.flatMap((inline) => mentionOf(inline) ?? []) }];
  }
  // A confirmation dialog appears only after a click.
  return Object.entries(node).flatMap(([key, child]) => (key === 'confirm' ? [] : textObjects(child)));
}

/** What a person reads: the blocks when there are any, otherwise `text`. */
export function shownText({ text, blocks }) {
  return blocks.length > 0
    ? textObjects(blocks)
        .map((object) => object.text)
        .join('\n')
    : text;
}

/** The mentions that notify someone. A mrkdwn object also turns a bare @here into one unless it is verbatim. */
export function pingsOf({ text, blocks }, linkNames) {
  const explicit = /<(?:@[UW]\w+|!(?:here|channel|everyone|subteam\^\w+))(?:\|[^>]*)?>/g;
  const bare = /(?<![\w|])@(?:here|channel|everyone)\b/g;
  const sources = [
    { text, verbatim: !linkNames },
    ...textObjects(blocks).filter(({ type }) => type === 'mrkdwn'),
  ];
  const found = sources.flatMap((source) => [
    ...(source.text.match(explicit) ?? []),
    ...(source.verbatim ? [] : (source.text.match(bare) ?? [])),
  ]);
  return [...new Set([...found, ...textObjects(blocks).flatMap(({ mentions }) => mentions ?? [])])];
}
