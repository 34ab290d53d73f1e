import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { type ModelCall, offlineEnv, type ScriptedModel, startModel } from '../../demo/model/index.js';
import { endProcessesByEnv, findProcessesByEnv } from '../../platform/processes.js';
import { findTemporalCli } from '../../supervisor/core/temporal/cli.js';
import { startAnthropicModel } from '../fakes/anthropic-model.js';
import type { Behaviour } from './model.js';
import { Program, type ProgramName } from './program.js';
import { Repository } from './repository.js';

const MARK = 'HAL_TEST';

/** A user's machine in a temporary folder: a home, repositories, and a scripted model in place of a provider. */
export class Machine {
  env: NodeJS.ProcessEnv = {};
  /** The same behaviours, for a harness that speaks Anthropic's API. */
  anthropic!: Awaited<ReturnType<typeof startAnthropicModel>>;

  private readonly repositories = new Map<string, Repository>();
  private readonly behaviours = new Map<string, Behaviour>();
  private readonly programs: Program[] = [];
  private model: ScriptedModel | undefined;

  private constructor(readonly root: string) {}

  static async create(root = mkdtempSync(join(tmpdir(), 'hal-test-'))) {
    const machine = new Machine(realpathSync(root));
    const respond: Behaviour = (call) => machine.behaviours.get(machine.projectOf(call) ?? '')?.(call);
    machine.model = await startModel({ respond });
    machine.anthropic = await startAnthropicModel(respond);

    machine.env = {
      PATH: process.env.PATH,
      ...machine.home('home'),
      HAL_HOME: join(machine.root, 'hal'),
      TEMPORAL_CLI: await findTemporalCli({ onInstall: () => {} }),
      // Every process that a test starts inherits it, so that none outlives the test.
      [MARK]: machine.root,
    };
    return machine;
  }

  /** The variables of a user whose opencode knows only the scripted model. */
  home(name: string) {
    return offlineEnv({ home: this.path(name), modelUrl: this.model?.url ?? '' });
  }

  path(...parts: string[]) {
    return join(this.root, ...parts);
  }

  /** Makes the project's repository the first time. */
  repository(project: string, files?: Record<string, string> | null) {
    const repository =
      this.repositories.get(project) ?? new Repository(this.path('projects', project), files);
    this.repositories.set(project, repository);
    return repository;
  }

  write(name: string, text: string, mode = 0o644) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode });
    return this.path(name);
  }

  writeJson(name: string, value: unknown) {
    return this.write(name, JSON.stringify(value, null, 2));
  }

  teach(project: string, behaviour: Behaviour) {
    this.behaviours.set(project, behaviour);
  }

  /** The calls that a project's sessions made to the model. */
  calls(project: string) {
    return [...this.modelLog, ...this.anthropic.requests].filter(
      (call) => call.kind === 'chat' && this.projectOf(call) === project,
    );
  }

  /** All that the model was asked, summaries too. */
  get modelLog() {
    return this.model?.requests ?? [];
  }

  launch(name: ProgramName, args: string[], env: NodeJS.ProcessEnv = {}) {
    const program = new Program(name, args, { ...this.env, ...env }, this.root);
    this.programs.push(program);
    return program;
  }

  /** The processes that this machine's programs have started, by their command line. */
  processes(command = /^/) {
    const commandOf = (pid: number) =>
      spawnSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
    return findProcessesByEnv(MARK, [this.root]).filter(({ pid }) => command.test(commandOf(pid)));
  }

  logs() {
    return this.programs.map(({ stderr }) => stderr).join('');
  }

  async shutDown() {
    for (const program of this.programs.toReversed()) await program.stop();
    await endProcessesByEnv(MARK, [this.root]);
  }

  async destroy() {
    await this.shutDown();
    await this.model?.close();
    this.anthropic.close();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Every checkout of a project is in a folder of its name. */
  private projectOf({ systemText }: ModelCall) {
    return /Working directory: .*\/(.+)\n/i.exec(systemText)?.[1];
  }
}
