// Parses a command typed in a chat. Unlike in a shell, free text such as a goal needs no quotes.
import type { Command, Input } from '../commands/definition.js';
import { HalError } from '../errors.js';
import { didYouMean, closestName } from '../text.js';
import { coerceArgument, labelOf, type Parameter, parametersOf } from './parameters.js';

interface Word {
  text: string;
  isQuoted: boolean;
  start: number;
  end: number;
}

/** Phones turn quotes into curly ones, and `--` into a dash. An apostrophe inside a word does not open a quote. */
const WORD = /["“”]([^]*?)["“”](?=\s|$)|['‘’]([^]*?)['‘’](?=\s|$)|\S+/g;
const FLAG = /^(?:--|—)([a-z][a-z-]*)(?:=([^]*))?$/;

const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
]);

function splitWords(line: string): Word[] {
  return [...line.matchAll(WORD)].map(({ 0: source, 1: inDouble, 2: inSingle, index }) => {
    const quoted = inDouble ?? inSingle;
    return {
      text: quoted ?? source,
      isQuoted: quoted !== undefined,
      start: index,
      end: index + source.length,
    };
  });
}

/** A command's name as Telegram requires it, such as `plan_show`. Every chat accepts this form too. */
export function toUnderscoreName(name: string): string {
  return name.toLowerCase().replace(/[\s-]+/g, '_');
}

export function findCommand(line: string, commands: Command[]): { command: Command; rest: string } {
  const words = splitWords(line);
  for (const count of [2, 1]) {
    const end = words[count - 1]?.end;
    const command =
      end &&
      commands.find(({ name }) => toUnderscoreName(name) === toUnderscoreName(line.slice(0, end).trim()));
    if (command) return { command, rest: line.slice(end) };
  }

  const typed = words[0]?.text ?? '';
  const names = commands.map(({ name }) => name);
  const ofTopic = names.filter((name) => toUnderscoreName(name).startsWith(`${toUnderscoreName(typed)}_`));
  const hint =
    ofTopic.length > 0
      ? `There are: ${ofTopic.join(', ')}.`
      : (didYouMean(typed, names) ?? '`help` lists the commands.');
  throw new HalError('bad_request', `There is no command "${typed}".`, hint);
}

export function usageOf(command: Command): string {
  const words = parametersOf(command).map((parameter) => {
    const takesValue = !parameter.positional && parameter.kind !== 'boolean';
    const label = labelOf(parameter) + (takesValue ? ' …' : '');
    return parameter.required ? label : `[${label}]`;
  });
  return [command.name, ...words].join(' ');
}

/** A command's examples, without those that only make sense in a terminal. */
export function examplesOf({ usage }: Command): string[] {
  return (usage?.examples ?? []).filter((line) => !/ (\||--json$|--csv)/.test(line));
}

export function readArguments(command: Command, line: string): Input {
  return new ArgumentReader(command, line).read();
}

class ArgumentReader {
  private readonly input: Input = {};
  private readonly words: Word[];
  private readonly positionals: Parameter[];
  private readonly flags: Map<string, Parameter>;

  constructor(
    private readonly command: Command,
    private readonly line: string,
  ) {
    const parameters = parametersOf(command);
    const flags = parameters.filter(({ positional, required, prose }) => !positional || !(required || prose));
    this.words = splitWords(line);
    this.positionals = parameters.filter(({ positional }) => positional);
    this.flags = new Map(flags.map((flag) => [flag.name, flag]));
  }

  read(): Input {
    for (let word = this.words.shift(); word; word = this.words.shift()) {
      const positional = this.positionals.find(({ key, multiple }) => multiple || !(key in this.input));
      if (positional?.prose && !this.isMeantAsFlag(word)) this.set(positional, this.readFreeText(word));
      else if (!word.isQuoted && FLAG.test(word.text)) this.readFlag(word);
      else if (positional) this.set(positional, word.text);
      else throw this.badUsage(`"${word.text}" is one word too many. Put a value with spaces in quotes.`);
    }
    return this.input;
  }

  /** A misspelt flag counts too, or it would silently become part of a goal. */
  private isMeantAsFlag({ text, isQuoted }: Word): boolean {
    const name = isQuoted ? undefined : FLAG.exec(text)?.[1];
    return name !== undefined && closestName(name, [...this.flags.keys()]) !== undefined;
  }

  /** Takes the text up to the next flag, preserving its spaces and line breaks. */
  private readFreeText(first: Word): string {
    const stop = this.words.findIndex((word) => this.isMeantAsFlag(word));
    const last = this.words.splice(0, stop < 0 ? this.words.length : stop).at(-1);
    return last ? this.line.slice(first.start, last.end) : first.text;
  }

  private readFlag({ text }: Word): void {
    const [, name = '', attached] = FLAG.exec(text) ?? [];
    const flag = this.flags.get(name);
    if (!flag)
      throw this.badUsage(`There is no --${name}. ${didYouMean(name, [...this.flags.keys()]) ?? ''}`.trim());
    if (flag.kind === 'boolean')
      return this.set(flag, attached === undefined || (BOOLEANS.get(attached) ?? attached));

    const value = attached ?? this.words.shift()?.text;
    if (value === undefined) throw this.badUsage(`--${name} needs a value.`);
    this.set(flag, value);
  }

  private set(parameter: Parameter, typed: unknown): void {
    const { key, multiple } = parameter;
    if (!multiple && key in this.input) throw this.badUsage(`${labelOf(parameter)} is given twice.`);
    const value = coerceArgument(typed, parameter);
    this.input[key] = multiple ? [this.input[key] ?? [], value].flat() : value;
  }

  private badUsage(message: string): HalError {
    return new HalError('bad_request', message, `Usage: ${usageOf(this.command)}`);
  }
}
