import { extensionOf } from '../../halctl/catalogue/extensions.js';
import { CLI_COMMANDS } from '../../halctl/catalogue/cli-commands.js';
import { COMMANDS } from '../../halctl/commands.js';
import { GLOBAL_FLAGS } from '../../halctl/flags.js';
import { blocks, code, table } from './markdown.js';

type Described = Record<string, { description?: string | undefined }>;

export function halctlSection(): string {
  return blocks(
    '## Only in halctl',
    '[halctl.md](halctl.md) explains these commands, and the flags that halctl adds to those above.',
    table(['Command', 'Argument', 'Meaning'], ownCommandRows()),
    table(['Flag', 'Commands', 'Meaning'], addedFlagRows()),
  );
}

function meaningsOf(described: Described | undefined): [name: string, meaning: string][] {
  return Object.entries(described ?? {}).map(([name, { description = '' }]) => [name, description]);
}

function ownCommandRows(): string[][] {
  return Object.entries(COMMANDS)
    .filter(([id]) => !CLI_COMMANDS.has(id))
    .flatMap(([id, { summary = '', args, flags }]) => [
      [code(id.replaceAll(':', ' ')), '', summary],
      ...meaningsOf(args).map(([name, meaning]) => ['', code(name.toUpperCase()), meaning]),
      ...meaningsOf(flags)
        .filter(([name]) => !(name in GLOBAL_FLAGS))
        .map(([name, meaning]) => ['', code(`--${name}`), meaning]),
    ]);
}

/** Commands share a row where a flag means the same. */
function addedFlagRows(): string[][] {
  const rows = meaningsOf(GLOBAL_FLAGS).map(([flag, meaning]) => ({ flag, meaning, commands: ['all'] }));
  for (const command of CLI_COMMANDS.values()) {
    for (const [flag, meaning] of meaningsOf(extensionOf(command).flags)) {
      const shared = rows.find((row) => row.flag === flag && row.meaning === meaning);
      if (shared) shared.commands.push(code(command.name));
      else rows.push({ flag, meaning, commands: [code(command.name)] });
    }
  }
  return rows.map(({ flag, commands, meaning }) => [code(`--${flag}`), commands.join(', '), meaning]);
}
