import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '../../demo/model/index.js';
import { byPrompt, shell } from './model.js';
import type { Repository } from './repository.js';
import type { Stack } from './stack.js';

/** The steps of a turn that runs a command, and reports done. */
export function finishing(command: string, summary = 'Built.'): Step[] {
  return [shell(command), { tool: 'hal_report', args: { status: 'done', summary } }];
}

export function writeProgram(repository: Repository, path: string, script: string) {
  repository.write({ [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(repository.directory, path), 0o755);
}

export function filesAt(repository: Repository, commit: string | null) {
  return repository.git('ls-tree', '-r', '--name-only', commit ?? '').split('\n');
}

/** A project of a stack, as a test of one input needs it. */
export function projectOn({ api, machine }: Stack, name: string, files?: Record<string, string>) {
  const repository = machine.repository(name);
  if (files) repository.commit(files);
  const prompts = () => machine.calls(name).at(-1)?.userTexts ?? [];

  async function start(settings: object, ...turns: Step[][]) {
    machine.teach(name, byPrompt(...turns));
    return api.start(name, settings);
  }

  return {
    repository,
    prompts,
    start,
    finish: async (settings: object, ...turns: Step[][]) =>
      api.reaches((await start(settings, ...turns)).id, 'done'),
    freshClone: () => {
      rmSync(machine.path('clones', name), { recursive: true, force: true });
      return repository.cloneTo(machine.path('clones', name));
    },
    /** A bare remote, which has the branch as it is now. */
    addRemote: () => {
      const address = machine.path('remotes', `${name}.git`);
      repository.git('clone', '--quiet', '--bare', '.', address);
      repository.git('remote', 'add', 'origin', address);
      repository.git('fetch', '--quiet', 'origin');
      const git = (...args: string[]) => repository.git('--git-dir', address, ...args);
      return { address, git, everything: () => git('cat-file', '--batch-all-objects', '--batch') };
    },
  };
}

export function namesOf(...names: string[]) {
  return Object.fromEntries(names.map((name) => [name, {}]));
}
