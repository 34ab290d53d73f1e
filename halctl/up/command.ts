import { join } from 'node:path';
import { Args, Command, Flags } from '@oclif/core';
import { aborted } from '../../platform/daemon.js';
import { expandPath, packageFile, stateFolder } from '../../platform/paths.js';
import { dashboardCommand } from '../../protocol/commands/index.js';
import { Client } from '../client/client.js';
import { saveLogin } from '../client/connection.js';
import { usageFailure } from '../failure.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal, type Terminal } from '../terminal/terminal.js';
import { runDemo } from './demo.js';
import { namedProjects, rememberedProjects, rememberProjects } from './projects.js';
import { StackLog } from './stack-log.js';
import { type LocalSupervisor, type StackPlan, withStack } from './stack.js';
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
      throw usageFailure('--once is only for the demo.', 'Add --demo, or leave out --once.');
    if (flags.demo && args.dir) {
      throw usageFailure('The demo makes its own projects.', 'Leave out the directories, or --demo.');
    }
    if (flags.demo) {
      process.exitCode = await runDemo(flags);
      return;
    }

    const stopping = stopSignal(terminal);
    const base = typedFrom();
    const projects = args.dir ? await namedProjects(args.dir, base) : await rememberedProjects(terminal);
    const log = new StackLog(join(stateFolder('up'), 'up.log'), terminal);
    const plan: StackPlan = {
      scripts: { supervisor: packageFile('dist/hal-supervisor.js'), agent: packageFile('dist/hal-agent.js') },
      env: process.env,
      configFile: flags.config === undefined ? undefined : expandPath(flags.config, base),
      port: flags.port,
      projects,
      log,
      onMoved: saveLogin,
    };

    await withStack(plan, stopping, async (supervisor) => {
      saveLogin(supervisor);
      if (args.dir) rememberProjects(projects);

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

/** Runs are not to stop for want of a link. Without one, the plain address asks for a token. */
async function signInLink(supervisor: LocalSupervisor): Promise<string> {
  return new Client(supervisor).call(dashboardCommand, {}).then(
    ({ result }) => result.url,
    () => supervisor.url,
  );
}

/** npm runs a script in the package's folder, and keeps the one where it was typed in INIT_CWD. */
function typedFrom(): string {
  const { npm_lifecycle_event: script, INIT_CWD } = process.env;
  return script === 'start' && INIT_CWD ? INIT_CWD : process.cwd();
}

/** The handlers stay for good: npm passes on a Ctrl-C that has already arrived, and it must not cut the stop short. */
function stopSignal(terminal: Terminal): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort());
  // The demo starts `up` with a channel, which closes even if the demo is killed.
  process.on('disconnect', () => stop.abort()).channel?.unref();

  stop.signal.addEventListener('abort', () => terminal.tell('Stopping. Live runs go on at the next `up`.'));
  return stop.signal;
}
