import type { Button, Card, Tone } from '../../../protocol/cards.js';
import { CATALOGUE, killCommand } from '../../../protocol/commands/index.js';
import { PAGES } from '../../../protocol/http/dashboard.js';
import { oneLine } from '../../../protocol/text.js';
import type { RunServices } from '../../runs/index.js';
import type { ChatButton, ChatMessage } from '../channels/port.js';
import { type Action, Buttons } from './buttons.js';
import { pagesOf } from './pages.js';

const STYLES: Record<string, 'primary' | 'danger'> = {
  approve: 'primary',
  resume: 'primary',
  deny: 'danger',
  kill: 'danger',
};

/** Names in a link grow up to ninefold when they are escaped. This much fits beside a full page in every chat. */
const LONGEST_LINK = 250;

const THIS_MACHINE = /(^|\.)localhost$|^(127|0)\./;

export interface ComposeOptions {
  /** Identifies the message. Its buttons' ids derive from it. */
  key: string;
  tone?: Tone | undefined;
  page?: number | undefined;
  /** The command that renders this card again, for a later page. Without it, only the first page is shown. */
  source?: Pick<Action, 'command' | 'input'> | undefined;
  /** The command that fetches more of a list, offered on the last page. */
  nextList?: Action | undefined;
  /** The session that a run's buttons are for, if not the one that it has now. */
  sessionId?: string | null | undefined;
  /** Its buttons act at the first press, whatever they do. */
  confirmed?: boolean;
}

/** Discord and Telegram refuse a whole message for a link to a host with no dot. */
export function isReachable(url: string): boolean {
  const { hostname } = new URL(url);
  return hostname.includes('.') && !THIS_MACHINE.test(hostname);
}

/** Turns a card into a message with working buttons. */
export class MessageComposer {
  readonly buttons: Buttons;

  constructor(private readonly deps: RunServices) {
    this.buttons = new Buttons(deps);
  }

  compose(card: Card, options: ComposeOptions): ChatMessage {
    const { key, tone, source, nextList } = options;
    const pages = pagesOf(card, tone);
    const dashboard = this.dashboardLink(card);
    const index = Math.min(options.page ?? 0, pages.length - 1);
    const page = pages[index];
    if (!page) throw new Error('A card has no page.');

    const isLast = index === pages.length - 1;
    const next = isLast ? nextList : source && { ...source, page: index + 1 };
    const position = source
      ? { label: 'Page', value: `${index + 1} of ${pages.length}` }
      : { label: 'Cut', value: 'The rest is too long for a chat.' };
    // Nobody should approve what they have not seen to its end.
    const offered = (card.buttons ?? []).filter(
      ({ only, command }) => only !== 'terminal' && (isLast || !source || command !== 'approve'),
    );

    const buttons = this.deps.store.transaction((): ChatButton[] => [
      ...offered.map((button, number) => this.bind(button, { ...options, key: `${key}/${number}` })),
      ...(next ? [{ label: 'More', id: this.buttons.add(key, next) }] : []),
      ...[dashboard, card.link].flatMap((link) => (link && isReachable(link.url) ? [link] : [])),
    ]);
    const fields = [
      ...page.fields,
      ...(pages.length > 1 ? [position] : []),
      // A button cannot hold this address, but it may work for the readers, so it is shown as text.
      ...(dashboard && !isReachable(dashboard.url) ? [{ label: dashboard.label, value: dashboard.url }] : []),
    ];
    return { ...page, fields, buttons };
  }

  private dashboardLink({ page }: Card): Card['link'] {
    const publicUrl = this.deps.config.server.public_url;
    if (publicUrl === null || page === undefined) return undefined;
    const url = publicUrl + page;
    return { label: 'Dashboard', url: url.length > LONGEST_LINK ? publicUrl + PAGES.overview : url };
  }

  private bind(
    { label, command, args, flags }: Button,
    { key, sessionId, confirmed }: ComposeOptions,
  ): ChatButton {
    const { usage, route } = CATALOGUE.find(({ name }) => name === command) ?? {};
    const input = {
      ...Object.fromEntries(args.map((value, index) => [usage?.positionals[index], value])),
      ...flags,
    };
    const [subject = ''] = route?.method === 'GET' ? [] : args;
    const run = this.deps.runs.table.find(subject);

    const id = this.buttons.add(key, {
      command,
      input,
      confirm: command === killCommand.name && !confirmed,
      run: run && { id: run.id, sessionId: sessionId === undefined ? run.sessionId : sessionId },
      approvalId: this.deps.inbox.table.find(subject)?.id,
    });
    return { label: oneLine(label, 80) || '(empty)', id, style: STYLES[command] };
  }
}
