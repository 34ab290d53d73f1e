// Finds the commands in a shell command line. Hal's plugins for opencode bundle this file.
import {
  type Command,
  type CommandArgument,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type WordPart,
} from 'unbash';

export interface ShellCommand {
  /** As it is written, with one space between its words. */
  text: string;
  /** Its name and arguments, without quotes. */
  words: string[];
  /** Its redirections, each here-document with its body. Those to /dev/null or another descriptor are left out. */
  redirects: string[];
  /** Whether a variable, a substitution or braces make some of its words. */
  hasExpansion: boolean;
  hasGlob: boolean;
  /** It is in a script that another command is given, as by `sh -c`. */
  isInScript: boolean;
  /** The line could not be parsed with certainty, so more may run than this says. */
  isGuess: boolean;
  /** What its quoted arguments and its input say, if they may reach a shell, as in `ssh h "a; b"` or `echo "a; b" | sh`. */
  possibleCommands: ShellCommand[];
}

interface Scope {
  /** The text that the nodes' positions refer to. */
  source: string;
  depth: number;
  isInScript: boolean;
  /** The shell may evaluate quoted text here, as it does in `$(( 'a[$(b)]' ))`. */
  evaluatesQuotes: boolean;
  isInArithmeticExpansion: boolean;
  /** What a command prints here may be run, as in `a | sh` or `eval "$(a)"`. */
  feedsShell: boolean;
}

const MAX_DEPTH = 200;
/** Nested scripts may come to so many times the line's length. Each level of `eval "$(…)"` doubles the work. */
const MAX_REPARSES = 10;
const SHELL = /(^|\/)(ba|da|k|z)?sh$/;
/** These give one of their arguments to a shell. Their options are not parsed, so it may be any. */
const RUNNER = /(^|\/)(flock|runuser|ssh|su|watch)$/;
/** These run none of their arguments, so a word such as `ssh` among them is only a word. */
const RUNS_NO_ARGUMENT =
  /^(cat|cd|cp|echo|git (add|commit|diff|log|show)|grep|head|ls|mv|printf|tail|tee|wc)( |$)/;
const BUILTIN_PREFIX = /^(builtin|command|-p|--)$/;
const ASSIGNING_OPERATOR = /^(\+\+|--|([-+*/%&|^]|<<|>>)?=)$/;
const EVALUATING_NODE = /^(Arithmetic|ParameterExpansion|TestCommand)/;
const EVALUATING_BUILTIN = /^(test|\[|let|read|unset|declare|printf -v)( |$)/;

/** Every command that a line may run, in the order in which they are written. */
export function parseShellCommands(line: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let isCertain = true;
  let charactersLeft = MAX_REPARSES * line.length;

  function visit(node: SyntaxNode, outer: Scope): void {
    if (outer.depth > MAX_DEPTH || isDoubtful(node, outer)) isCertain = false;
    if (outer.depth > MAX_DEPTH || isQuotedText(node, outer)) return;

    const scope = scopeInside(node, outer);
    const command = commandAt(node, scope.source);
    const possibleCommands = node.type === 'Command' ? possibleCommandsOf(node, outer) : [];
    if (command) commands.push({ ...command, isInScript: scope.isInScript, possibleCommands });
    forEachChild(node, (child) => visit(child, scope));

    for (const source of node.type === 'Command' ? scriptsGivenTo(node) : []) {
      charactersLeft -= source.length;
      if (charactersLeft < 0) isCertain = false;
      else visit(parse(source), { ...scope, source, isInScript: true, feedsShell: outer.feedsShell });
    }
  }

  visit(parse(line), {
    source: line,
    depth: 0,
    isInScript: false,
    evaluatesQuotes: false,
    isInArithmeticExpansion: false,
    feedsShell: false,
  });
  if (isCertain) return commands;

  // The parser may have skipped a part, which a `deny` rule still has to see. Too many commands are the safe error.
  return [fromText(line), ...piecesOf(line), ...commands].map((command) => ({ ...command, isGuess: true }));
}

/** Splits at each character that can end a command, quoted or not. */
function piecesOf(text: string): ShellCommand[] {
  return text
    .split(/[;|\n()`]|(?<![<>])&/)
    .filter((piece) => piece.trim() !== '')
    .map(fromText);
}

/** `$(cat <<'EOF' … EOF)` is only a way to quote text, such as a commit's message. */
function isQuotedText(node: SyntaxNode, { evaluatesQuotes, feedsShell }: Scope): boolean {
  if (node.type !== 'CommandExpansion' || evaluatesQuotes || feedsShell || node.script?.errors?.length)
    return false;
  const [first, ...others] = node.script?.commands ?? [];
  if (first?.command.type !== 'Command' || others.length > 0) return false;

  const { prefix, name, suffix } = first.command;
  const [input, ...rest] = [...prefix, ...suffix];
  return (
    name?.text === 'cat' && rest.length === 0 && input?.type === 'HereDoc' && input.delimiter?.quoted === true
  );
}

/** Whether the tree may hide a command here: a syntax error, or syntax that sh or zsh reads otherwise than bash. */
function isDoubtful(node: SyntaxNode, { evaluatesQuotes, isInArithmeticExpansion }: Scope): boolean {
  switch (node.type) {
    case 'Script':
      return (node.errors?.length ?? 0) > 0;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
    case 'ArithmeticCommandExpansion':
      return node.script === undefined;
    // zsh runs code in `${(e)a}` and `*(e:a:)`.
    case 'Unknown':
    case 'ExtendedGlob':
      return true;
    // For dash, `\'` ends the quote, `$[` is plain text, and `a &>b c` is two commands.
    case 'ArithmeticExpansion':
      return node.text.startsWith('$[');
    case 'AnsiCQuoted':
      return evaluatesQuotes || node.text.includes("\\'");
    case 'Command':
      return node.redirects.some(
        ({ operator, pos }) => operator.startsWith('&') && node.args.some((arg) => arg.pos > pos),
      );
    // An argument such as `$((PATH = 1))` changes what the next command is.
    case 'ArithmeticBinary':
    case 'ArithmeticUnary':
      return isInArithmeticExpansion && ASSIGNING_OPERATOR.test(node.operator);
    case 'Word':
    case 'ArithmeticWord':
      return evaluatesQuotes && node.parts === undefined && /\$\(|`/.test(node.value);
    case 'Literal':
    case 'SingleQuoted':
      return evaluatesQuotes && /\$\(|`/.test(node.value);
    default:
      return false;
  }
}

function scopeInside(node: SyntaxNode, outer: Scope): Scope {
  const scope = {
    ...outer,
    depth: outer.depth + 1,
    isInArithmeticExpansion: outer.isInArithmeticExpansion || node.type === 'ArithmeticExpansion',
    feedsShell:
      outer.feedsShell || (node.type === 'Pipeline' ? node.commands.slice(1) : [node]).some(mayRunText),
  };
  // Escaped backticks have a source of their own.
  if (node.type === 'Script') return { ...scope, source: node.source ?? outer.source };
  if (node.type === 'Command')
    return { ...scope, evaluatesQuotes: EVALUATING_BUILTIN.test(wordsOf(node).join(' ')) };
  return { ...scope, evaluatesQuotes: outer.evaluatesQuotes || EVALUATING_NODE.test(node.type) };
}

function mayRunText(node: SyntaxNode): boolean {
  return (
    node.type === 'Command' &&
    possibleNamesOf(node).some((word) => word === 'eval' || SHELL.test(word) || RUNNER.test(word))
  );
}

/** Any word may name a program, as in `docker exec -i app sh`. */
function possibleNamesOf(command: Command): string[] {
  const words = wordsOf(command);
  return RUNS_NO_ARGUMENT.test(words.join(' ')) ? [] : words;
}

function possibleCommandsOf(command: Command, { feedsShell }: Scope): ShellCommand[] {
  if (!feedsShell && !possibleNamesOf(command).some((word) => RUNNER.test(word))) return [];
  return [...wordsOf(command).filter((word) => /[\s;|&]/.test(word)), ...inputOf(command)].flatMap(piecesOf);
}

/** Besides simple commands, whatever else can set a variable, redefine a name or open a file counts as one. */
function commandAt(node: SyntaxNode, source: string): ShellCommand | undefined {
  switch (node.type) {
    case 'Command':
      return fromSimpleCommand(node, source);
    case 'TestCommand':
    case 'ArithmeticCommand':
      return { ...fromText(source.slice(node.pos, node.end)), redirects: [] };
    case 'For':
    case 'Select':
    case 'ArithmeticFor':
    case 'Function':
    case 'Coproc':
      return {
        ...fromText(
          source
            .slice(node.pos, node.body.pos)
            .trimEnd()
            .replace(/;?\sdo$/, ''),
        ),
        redirects: [],
      };
    case 'Redirected': {
      const redirects = redirectsOf(node.redirects, source);
      return redirects.length > 0 ? { ...fromText(redirects.join(' ')), redirects } : undefined;
    }
    default:
      return undefined;
  }
}

function fromSimpleCommand(node: Command, source: string): ShellCommand {
  const written = [...node.prefix, ...(node.name ? [node.name] : []), ...node.suffix];
  const parts = written.flatMap((word) => (word.type === 'Word' ? (word.parts ?? []) : []));
  return {
    text: written.map(({ pos, end }) => source.slice(pos, end)).join(' '),
    words: wordsOf(node),
    redirects: redirectsOf(node.redirects, source),
    hasExpansion: parts.some(isExpansion),
    hasGlob: parts.some(({ type }) => type === 'Glob'),
    isInScript: false,
    isGuess: false,
    possibleCommands: [],
  };
}

/** For text that is no simple command. It assumes the worst. */
function fromText(written: string): ShellCommand {
  const text = written.replaceAll('\\\n', '').trim().replace(/\s+/g, ' ');
  return {
    text,
    words: text.replace(/["'\\]/g, '').split(' '),
    redirects: /[<>]/.test(text) ? [text] : [],
    hasExpansion: true,
    hasGlob: true,
    isInScript: false,
    isGuess: false,
    possibleCommands: [],
  };
}

function wordsOf({ name, args }: Command): string[] {
  const unquoted = (word: CommandArgument): string => (word.type === 'Word' ? word.value : word.text);
  return name ? [name, ...args].map(unquoted) : [];
}

function isExpansion(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted' || part.type === 'Glob') return part.parts?.some(isExpansion) ?? false;
  return part.type !== 'Literal' && part.type !== 'SingleQuoted';
}

function redirectsOf(redirects: readonly Redirection[], source: string): string[] {
  return redirects.flatMap((redirect) => {
    const text = source.slice(redirect.pos, redirect.end);
    if (redirect.type === 'HereDoc') return `${text} ${redirect.body.text}`;
    return /^(\d?[<>]&\s*[\d-]|[\d&]?(<|>>?)\s*\/dev\/null)$/.test(text) ? [] : text;
  });
}

/** The shell code in a command's own words: that of `eval`, `trap`, `sh -c` and `sh <<EOF`, also behind a wrapper. */
function scriptsGivenTo(command: Command): string[] {
  const words = wordsOf(command);
  const [name, ...given] = words.slice(words.findIndex((word) => !BUILTIN_PREFIX.test(word)));
  const operands = given[0] === '--' ? given.slice(1) : given;
  if (name === 'eval') return [operands.join(' ')];
  if (name === 'trap') return operands.slice(0, 1);

  const shell = words.findIndex((word) => SHELL.test(word));
  if (shell === -1) return [];
  const option = words.findIndex(
    (word, index) => index > shell && /^-[A-Za-z]{0,8}c[A-Za-z]{0,8}$/.test(word),
  );
  if (option !== -1)
    return words
      .slice(option + 1)
      .filter((word) => !word.startsWith('-'))
      .slice(0, 1);
  return inputOf(command);
}

function inputOf({ redirects }: Command): string[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type === 'HereDoc') return redirect.body.text;
    return redirect.type === 'HereString' ? (redirect.target?.value ?? []) : [];
  });
}
