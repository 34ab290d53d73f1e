import { spawnSync } from 'node:child_process';
import { Args, Command, Flags } from '@oclif/core';
import { findIfPresent } from '../../platform/config/index.js';
import { expandPath, packageFile } from '../../platform/paths.js';
import { formatTime } from '../../protocol/format.js';
import { RestoreResult } from '../../protocol/ipc.js';
import { EXIT, CommandError } from '../errors.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';

export class Restore extends Command {
  static override summary =
    "Put a backup in a supervisor's data folder. Run it on its machine, as its user, while it is stopped.";
  static override description =
    'The supervisor then starts halted. Each node reports what has happened since the backup.';
  static override examples = [
    'halctl restore hal.db.gz',
    'halctl restore hal.db.gz --config /etc/hal-o-swarm/supervisor.config.json --force',
  ];

  static override args = {
    file: Args.string({ description: 'From `halctl backup`', required: true, ignoreStdin: true }),
  };

  static override flags = {
    config: Flags.string({
      description:
        "The supervisor's config; else the one that it would read, else the folder is that of `halctl up`",
      helpValue: '<file>',
    }),
    force: Flags.boolean({ description: 'Also where there is a database, which is kept under another name' }),
    ...OFFLINE_FLAGS,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Restore);
    const config = flags.config ?? findIfPresent(['supervisor.config.json']);
    // With --local the supervisor needs no config file.
    const restored = runSupervisor([
      '--local',
      `--restore=${expandPath(args.file, process.cwd())}`,
      ...(config === undefined ? [] : [`--config=${config}`]),
      ...(flags.force ? ['--force'] : []),
    ]);

    const { dataFolder, backupAt, keptAs } = restored;
    if (flags.json) return processTerminal().printJson(restored);
    processTerminal().printCard({
      notes: [
        { text: `The backup of ${formatTime(backupAt)} is in ${dataFolder}.`, tone: 'good' },
        ...(keptAs === null ? [] : [`The database that was there is ${keptAs}.`]),
        'Start the supervisor, and revoke again any token that was revoked since.',
        'A node that has joined since is refused, and its sessions go on unwatched. Invite it again.',
        'Then read `halctl status`, and `halctl release`.',
      ],
    });
  }
}

/** hal-supervisor does the restore, because halctl is bundled without SQLite. */
function runSupervisor(args: string[]): RestoreResult {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [packageFile('dist/hal-supervisor.js'), ...args],
    { encoding: 'utf8' },
  );
  if (status === 0) return RestoreResult.parse(JSON.parse(stdout));

  const lines = stderr
    .trim()
    .replace(/^hal-supervisor: /, '')
    .split('\n');
  const hint = (lines.length > 1 && lines.pop()) || '';
  const isUsage = status === EXIT.usage;
  throw new CommandError(
    { code: isUsage ? 'bad_config' : 'restore_failed', message: lines.join('\n'), hint },
    isUsage ? EXIT.usage : EXIT.failed,
  );
}
