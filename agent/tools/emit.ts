import { isInside } from '../../platform/paths.js';
import { emittedDataOf } from '../../protocol/commands/emit.js';
import { HalError } from '../../protocol/errors.js';
import { customEvent } from '../../protocol/events/index.js';
import { matchName } from '../../protocol/text.js';
import type { ScriptCall } from '../../protocol/tool-calls.js';
import type { RunHandlerDeps } from '../runs/index.js';

/** A script's event is about the project that it names, else the one in whose directory it runs. */
export function emitScriptEvent(
  { emission, directory }: ScriptCall,
  { projects, runs, sink }: RunHandlerDeps,
): string {
  const named = emission.project;
  const project =
    named === undefined
      ? (projects.names.find((name) => isInside(projects.directoryOf(name), directory)) ??
        runs.projectAt(directory))
      : matchName(named, projects.names);
  if (named !== undefined && project === undefined)
    throw new HalError('unknown_project', `This node has no project "${named}".`);

  sink.emit(customEvent(emission.type), { project }, emittedDataOf(emission));
  return '';
}
