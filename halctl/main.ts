#!/usr/bin/env node
import { dispatch, hasFlag } from './dispatch.js';
import { printError } from './errors.js';
import { processTerminal } from './terminal/terminal.js';

const argv = process.argv.slice(2);
const terminal = processTerminal();

try {
  await dispatch(argv, terminal);
} catch (error) {
  process.exitCode = printError(error, terminal, hasFlag(argv, '--json'));
}
