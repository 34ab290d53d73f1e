import { shellQuote } from '../../platform/shell.js';

/** A script that prints a recorded answer to the given arguments, and exits 2 on any others. */
export function standIn(args: string, output: string, { stream = 1, status = 0 } = {}) {
  const answer = `printf '%s\\n' ${shellQuote(output)} >&${stream}; exit ${status}`;
  return `#!/bin/sh\n[ "$*" = '${args}' ] || exit 2\n${answer}\n`;
}

export const java = (output: string) => standIn('-version', output, { stream: 2 });
export const telling = (output: string) => standIn('--version', output);

const RULE = '-'.repeat(60);

export const RECORDED = {
  java: java('openjdk version "17.0.15" 2025-04-15\nOpenJDK Runtime Environment (build 17.0.15+6)'),
  gradle: telling(`\nWelcome to Gradle 8.11!\n\n${RULE}\nGradle 8.11.1\n${RULE}\n\nKotlin:        2.0.20`),
  protoc: telling('libprotoc 35.1'),
  cmake: telling(
    'cmake version 3.25.1\n\nCMake suite maintained and supported by Kitware (kitware.com/cmake).',
  ),
  aidl: standIn('--version', "aidl: option '--version' requires an argument", { stream: 2, status: 1 }),
  ldconfig: standIn('-p', '0 libs found in cache'),
};
