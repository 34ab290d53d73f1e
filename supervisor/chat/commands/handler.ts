import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { examplesOf, findCommand, readArguments, usageOf } from '../../../protocol/arguments/chat-line.js';
import { type Suggestion, suggestionsFor } from '../../../protocol/arguments/suggestions.js';
import type { Card } from '../../../protocol/cards.js';
import { type Access, CATALOGUE, type Command, type Input } from '../../../protocol/commands/index.js';
import type { ChatName } from '../../../protocol/config/channels.js';
import { ERRORS, HalError } from '../../../protocol/errors.js';
import { type Actor, dispatchAs, BEYOND_TEAM, type Dispatch, requireAccess } from '../../core/index.js';
import { CHAT_DESCRIPTORS } from '../channels/descriptors.js';
import type { ChatMessage, ChatCommands, Person } from '../channels/port.js';
import type { Action } from './buttons.js';
import type { MessageComposer } from './composer.js';
import type { ChatAccess } from './access.js';

const UnfinishedList = z.object({ next: z.string() });

/** Commands that need local files have no `usage`, and so are left out. */
export const CHAT_COMMANDS = CATALOGUE.filter(({ usage, secret }) => usage && !secret);

/** Carries out what people type and press, in whichever chat. */
export class ChatCommandHandler implements ChatCommands {
  readonly commands = CHAT_COMMANDS;
  private readonly presses = new Map<string, Promise<unknown>>();

  constructor(
    private readonly deps: { access: ChatAccess; dispatch: Dispatch; composer: MessageComposer; log: Logger },
  ) {}

  async perform(person: Person, command: Command, input: Input, key: string): Promise<ChatMessage> {
    const prepared = command.usage?.prepare?.(input) ?? input;
    return this.show(person, command, { input: prepared }, key).catch((error: unknown) =>
      this.refuse(person, error, command),
    );
  }

  async performLine(person: Person, line: string, key: string): Promise<ChatMessage> {
    try {
      this.actorOf(person);
      const [, topic] = /^\s*(?:help\b\s*([^]*))?$/i.exec(line) ?? [undefined, null];
      if (topic !== null) return this.plain(this.helpCard(person.chat, topic));

      const { command, rest } = findCommand(line, this.commands);
      return await this.perform(person, command, readArguments(command, rest), key);
    } catch (error) {
      return this.refuse(person, error);
    }
  }

  /** Presses of one button take turns, so that the second sees what the first has done. */
  async press(person: Person, buttonId: string): Promise<ChatMessage> {
    const act = (): Promise<ChatMessage> => this.act(person, buttonId);
    const turn = (this.presses.get(buttonId) ?? Promise.resolve()).then(act, act);
    this.presses.set(buttonId, turn);
    return turn.finally(() => this.presses.get(buttonId) === turn && this.presses.delete(buttonId));
  }

  async suggest(person: Person, command: Command, argument: string, typed: string): Promise<Suggestion[]> {
    return suggestionsFor(command, argument, typed, dispatchAs(this.actorOf(person), this.deps.dispatch));
  }

  actorOf(person: Person): Actor {
    return this.deps.access.actorOf(person);
  }

  /** The error and its hint, with `halctl` replaced by the chat's command prefix. */
  refusalCard(person: Person, thrown: unknown, command?: Command): Card {
    const error = HalError.from(thrown);
    if (error.code === 'internal')
      this.deps.log.error({ err: thrown }, `A command from ${person.chat} failed.`);
    const hint = this.hintFor(person, error, command?.access ?? 'viewer', command);
    return {
      notes: [
        { text: error.message, tone: 'bad' },
        hint.replaceAll('`halctl ', `\`${CHAT_DESCRIPTORS[person.chat].commandPrefix}`),
      ],
    };
  }

  private hintFor(
    person: Person,
    { code, hint }: HalError,
    needed: Access,
    command: Command | undefined,
  ): string {
    if (code === 'forbidden' && hint !== BEYOND_TEAM) return this.deps.access.hintForRefusal(person, needed);
    return command && hint === ERRORS.bad_request.hint ? `Usage: ${usageOf(command)}` : hint;
  }

  private async act(person: Person, buttonId: string): Promise<ChatMessage> {
    const { buttons } = this.deps.composer;
    let command: Command | undefined;
    try {
      const actor = this.actorOf(person);
      const action = buttons.actionOf(buttonId, actor);
      command = findCommand(action.command, this.commands).command;
      if (action.confirm) return this.askToConfirm(actor, command, action);

      const answer = await this.show(person, command, action, undefined);
      if (command.route.method !== 'GET') buttons.markPressed(buttonId, actor.name);
      return answer;
    } catch (error) {
      return this.refuse(person, error, command);
    }
  }

  private askToConfirm(actor: Actor, command: Command, { input, run }: Action): ChatMessage {
    requireAccess(actor, command);
    const args = Object.values(input).map(String);
    const card: Card = {
      title: `Really ${command.name} ${args.join(' ')}?`,
      notes: [command.summary],
      buttons: [{ label: `Yes, ${command.name}`, command: command.name, args }],
    };
    return this.deps.composer.compose(card, {
      key: randomUUID(),
      tone: 'attention',
      sessionId: run?.sessionId,
      confirmed: true,
    });
  }

  private async show(
    person: Person,
    command: Command,
    { input, page }: Pick<Action, 'input' | 'page'>,
    key: string | undefined,
  ): Promise<ChatMessage> {
    const result = await this.deps.dispatch(command, input, this.actorOf(person), key);
    const card = command.view(result, command.args.parse(input), new Date());

    // Only a query may be given again for its next page.
    const source = command.route.method === 'GET' ? { command: command.name, input } : undefined;
    const after = UnfinishedList.safeParse(result).data?.next;
    const nextList = source && after !== undefined ? { ...source, input: { ...input, after } } : undefined;
    return this.deps.composer.compose(card, { key: randomUUID(), page, source, nextList });
  }

  private helpCard(chat: ChatName, topic: string | undefined): Card {
    const { commandPrefix, spellCommand } = CHAT_DESCRIPTORS[chat];
    const typed = (name: string): string => commandPrefix + (spellCommand?.(name) ?? name);
    if (!topic?.trim())
      return {
        title: 'Commands',
        notes: [
          this.commands.map(({ name }) => typed(name)).join(', '),
          `${typed('help')} NAME tells about one.`,
        ],
      };

    const { command } = findCommand(topic, this.commands);
    return {
      title: usageOf(command),
      notes: [command.summary],
      preformatted: examplesOf(command)
        .map((line) => commandPrefix + line)
        .join('\n'),
    };
  }

  private refuse(person: Person, error: unknown, command?: Command): ChatMessage {
    return this.plain(this.refusalCard(person, error, command));
  }

  private plain(card: Card): ChatMessage {
    return this.deps.composer.compose(card, { key: randomUUID() });
  }
}
