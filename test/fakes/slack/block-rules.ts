// Block Kit limits for the common blocks and for modals.
import { lengthOf } from '../server.js';

/** Valid block types whose contents are accepted unchecked. */
const UNCHECKED_BLOCKS = ['divider', 'image', 'table', 'video', 'file'];
/** Valid rich text elements, besides `text` and `link`, whose contents are accepted unchecked. */
const UNCHECKED_INLINES = ['emoji', 'user', 'usergroup', 'channel', 'broadcast', 'date', 'color'];
const RICH_TEXT_RUNS = ['rich_text_section', 'rich_text_preformatted', 'rich_text_quote'];

/** Returns one line per broken rule, in the style of `response_metadata.messages`. */
export function blockProblems(blocks, maxBlocks = 50) {
  const problems = [];
  const report = (pointer, text) => problems.push(`[ERROR] ${text} [json-pointer:${pointer}]`);

  function checkString(pointer, value, max) {
    if (value === undefined) return;
    if (typeof value !== 'string' || value === '') report(pointer, 'must be more than 0 characters');
    else if (lengthOf(value) > max) report(pointer, `must be less than ${max + 1} characters`);
  }

  function checkText(pointer, object, max, types = ['plain_text', 'mrkdwn']) {
    if (!types.includes(object?.type))
      return report(pointer, `must be a text object of type ${types.join(' or ')}`);
    return checkString(`${pointer}/text`, object.text ?? '', max);
  }

  function checkList(pointer, list, max, checkItem) {
    if (!list?.length) return report(pointer, 'must provide at least 1 items');
    if (list.length > max) report(pointer, `no more than ${max} items allowed`);
    return list.forEach((item, index) => checkItem(`${pointer}/${index}`, item));
  }

  function checkUnique(pointer, key, items = []) {
    const values: string[] = items.map((item) => item[key]).filter(Boolean);
    const repeated = values.find((value, index) => values.indexOf(value) !== index);
    if (repeated) report(pointer, `\`${key}\` "${repeated}" already exists`);
  }

  function checkStyle(pointer, style) {
    if (![undefined, 'primary', 'danger'].includes(style)) report(pointer, 'must be a valid enum value');
  }

  function checkUrl(pointer, url) {
    checkString(pointer, url, 3000);
    if (url && !URL.canParse(url)) report(pointer, 'invalid url');
  }

  function checkConfirm(pointer, dialog) {
    checkText(`${pointer}/title`, dialog.title, 100, ['plain_text']);
    checkText(`${pointer}/text`, dialog.text, 300);
    checkText(`${pointer}/confirm`, dialog.confirm, 30, ['plain_text']);
    checkText(`${pointer}/deny`, dialog.deny, 30, ['plain_text']);
    checkStyle(`${pointer}/style`, dialog.style);
  }

  function checkInline(pointer, inline) {
    if (inline.type === 'text') checkString(`${pointer}/text`, inline.text ?? '', Infinity);
    else if (inline.type === 'link') checkUrl(`${pointer}/url`, inline.url ?? '');
    else if (!UNCHECKED_INLINES.includes(inline.type))
      report(`${pointer}/type`, `unsupported type: ${inline.type}`);
  }

  function checkRichText(pointer, part, types = [...RICH_TEXT_RUNS, 'rich_text_list']) {
    if (!types.includes(part.type)) return report(`${pointer}/type`, `unsupported type: ${part.type}`);
    const checkChild =
      part.type === 'rich_text_list'
        ? (at, item) => checkRichText(at, item, ['rich_text_section'])
        : checkInline;
    return checkList(`${pointer}/elements`, part.elements, Infinity, checkChild);
  }

  function checkElement(pointer, element) {
    checkString(`${pointer}/action_id`, element?.action_id, 255);
    if (element?.confirm) checkConfirm(`${pointer}/confirm`, element.confirm);
    if (element?.type !== 'button') return;
    checkText(`${pointer}/text`, element.text, 75, ['plain_text']);
    checkString(`${pointer}/value`, element.value, 2000);
    checkUrl(`${pointer}/url`, element.url);
    checkStyle(`${pointer}/style`, element.style);
  }

  function checkBlock(pointer, block) {
    checkString(`${pointer}/block_id`, block.block_id, 255);
    switch (block.type) {
      case 'section':
        if (block.text || !block.fields) checkText(`${pointer}/text`, block.text, 3000);
        if (block.fields)
          checkList(`${pointer}/fields`, block.fields, 10, (at, field) => checkText(at, field, 2000));
        checkElement(`${pointer}/accessory`, block.accessory);
        break;
      case 'header':
        checkText(`${pointer}/text`, block.text, 150, ['plain_text']);
        break;
      case 'context':
        checkList(
          `${pointer}/elements`,
          block.elements,
          10,
          (at, item) => item.type === 'image' || checkText(at, item, 3000),
        );
        break;
      case 'actions':
        checkList(`${pointer}/elements`, block.elements, 25, checkElement);
        checkUnique(`${pointer}/elements`, 'action_id', block.elements);
        break;
      case 'input':
        checkText(`${pointer}/label`, block.label, 2000, ['plain_text']);
        checkElement(`${pointer}/element`, block.element);
        break;
      case 'rich_text':
        checkList(`${pointer}/elements`, block.elements, Infinity, checkRichText);
        break;
      case 'markdown':
        checkString(`${pointer}/text`, block.text ?? '', 12_000);
        break;
      default:
        if (!UNCHECKED_BLOCKS.includes(block.type))
          report(`${pointer}/type`, `unsupported type: ${block.type}`);
    }
  }

  if (blocks.length > 0) checkList('/blocks', blocks, maxBlocks, checkBlock);
  checkUnique('/blocks', 'block_id', blocks);
  return problems;
}

export function viewProblems(view) {
  const problems = blockProblems(view.blocks ?? [], 100);
  const report = (pointer, text) => problems.push(`[ERROR] ${text} [json-pointer:/view/${pointer}]`);
  if (!view.title?.text) report('title', 'missing required field');
  for (const key of ['title', 'submit', 'close']) {
    if (lengthOf(view[key]?.text) > 24) report(`${key}/text`, 'must be less than 25 characters');
  }
  if (lengthOf(view.private_metadata) > 3000) report('private_metadata', 'must be less than 3001 characters');
  if (!view.submit && view.blocks?.some(({ type }) => type === 'input'))
    report('submit', 'required with an input block');
  return problems;
}
