import { join } from 'node:path';
import { Args, Command, Flags } from '@oclif/core';
import { aborted } from '../../platform/daemon.js';
import { expandPath, packageFile, stateFolder } from '../../platform/paths.js';
import { dashboardCommand } from '../../protocol/commands/index.js';
import { Client } from '../client/client.js';
import { saveLogin } from '../client/connection.js';
import { usageError } from '../errors.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal, type Terminal } from '../terminal/terminal.js';
import { runDemo } from './demo.js';
import { projectsFromPaths, loadSavedProjects, saveProjects } from './projects.js';
import { StackLog } from './stack-log.js';
import { type LocalSupervisor, type StackOptions, withStack } from './stack.js';
import { addressesCard, nextSteps } from './welcome.js';

export class Up extends Command {
  static override summary = 'Run Temporal, a supervisor and a node on this machine, until Ctrl-C.';
  static override examples = [
    'halctl up ~/src/app ~/src/lib',
    'halctl up --config supervisor.config.json',
    'halctl up --demo',
  ];
  static override args = {
    dir: Args.string({
      description: 'A git repository, which becomes a project named after it; else the last ones',
      multiple: true,
      ignoreStdin: true,
    }),
  };
  static override flags = {
    config: Flags.string({ description: "The supervisor's config file", helpValue: '<file>' }),
    port: Flags.integer({
      description: "The supervisor's port; a free one if this is taken",
      helpValue: '<number>',
      min: 1,
      max: 65_535,
    }),
    demo: Flags.boolean({
      description: 'Take a tour with a scripted model, in a temporary folder. It needs no API key',
      exclusive: ['config', 'port'],
    }),
    once: Flags.boolean({ description: 'Exit after the tour, with 0 if every project got done' }),
    ...OFFLINE_FLAGS,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Up);
    const terminal = processTerminal();
    if (flags.url ?? flags.token)
      terminal.warn('`up` makes its own address and token, so yours are not used.');

    if (flags.once && !flags.demo)
      throw usageError('--once is only for the demo.', 'Add --demo, or leave out --once.');
    if (flags.demo && args.dir) {
      throw usageError('The demo makes its own projects.', 'Leave out the directories, or --demo.');
    }
    if (flags.demo) {
      process.exitCode = await runDemo(flags);
      return;
    }

    const stopping = stopSignal(terminal);
    const base = userCwd();
    const projects = args.dir ? await projectsFromPaths(args.dir, base) : await loadSavedProjects(terminal);
    const log = new StackLog(join(stateFolder('up'), 'up.log'), terminal);
    const options: StackOptions = {
      scripts: { supervisor: packageFile('dist/hal-supervisor.js'), agent: packageFile('dist/hal-agent.js') },
      env: process.env,
      configFile: flags.config === undefined ? undefined : expandPath(flags.config, base),
      port: flags.port,
      projects,
      log,
      onLoginChanged: saveLogin,
    };

    await withStack(options, stopping, async (supervisor) => {
      saveLogin(supervisor);
      if (args.dir) saveProjects(projects);

      const { url, temporalUrl } = supervisor;
      const dashboardUrl = await signInLink(supervisor);
      if (flags.json) {
        terminal.printJson({ url, dashboardUrl, temporalUrl, projects });
      } else {
        terminal.printCard(addressesCard({ url, dashboardUrl, temporalUrl, projects, logFile: log.file }));
        terminal.print(nextSteps(projects, process.env));
      }
      await aborted(stopping);
    });
  }
}

/** Falls back to the plain address, which asks for a token: a missing link must not stop the stack. */
async function signInLink(supervisor: LocalSupervisor): Promise<string> {
  return new Client(supervisor).call(dashboardCommand, {}).then(
    ({ result }) => result.url,
    () => supervisor.url,
  );
}

/** The folder where the user typed the command. `npm start` changes to the package's, and keeps it in INIT_CWD. */
function userCwd(): string {
  const { npm_lifecycle_event: script, INIT_CWD } = process.env;
  return script === 'start' && INIT_CWD ? INIT_CWD : process.cwd();
}

/** The handlers are never removed: npm forwards each Ctrl-C a second time, which must not interrupt the shutdown. */
function stopSignal(terminal: Terminal): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort());
  // The demo starts `up` with an IPC channel, which closes even if the demo is killed.
  process.on('disconnect', () => stop.abort()).channel?.unref();

  stop.signal.addEventListener('abort', () =>
    terminal.printStderr('Stopping. Live runs go on at the next `up`.'),
  );
  return stop.signal;
}
