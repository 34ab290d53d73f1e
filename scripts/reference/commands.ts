import { labelOf, type Parameter, parametersOf } from '../../protocol/arguments/parameters.js';
import { API_PREFIX, CATALOGUE, type Command } from '../../protocol/commands/index.js';
import { blocks, code, table } from './markdown.js';
import { halctlSection } from './halctl.js';
import { otherRoutesSection } from './other-routes.js';

export function commandsPage(): string {
  return blocks(
    `Routes are under ${code(API_PREFIX)} and need \`Authorization: Bearer TOKEN\`. An argument that is not in the path goes in\n` +
      `the query of a GET, or in the JSON body of a POST. ${code(`${API_PREFIX}/openapi.json`)} describes the results.\n` +
      'At the end are [the routes that are no command](#other-routes), and [what only halctl has](#only-in-halctl).',
    table(['Command', 'Route', 'Status', 'Access'], CATALOGUE.map(overviewRow)),
    ...CATALOGUE.map(commandSection),
    otherRoutesSection(),
    halctlSection(),
  );
}

function overviewRow({ name, route, access, fleetWide }: Command): string[] {
  return [
    `[${name}](#${name.replaceAll(' ', '-')})`,
    code(`${route.method} ${route.path}`),
    String(route.status),
    fleetWide ? `${access}, in no team` : access,
  ];
}

function commandSection(command: Command): string {
  const parameters = parametersOf(command);
  const titles = ['Argument', 'Type', 'Required', 'Meaning'];
  return blocks(
    `## ${command.name}`,
    command.summary,
    usageOf(command, parameters),
    parameters.length > 0 ? table(titles, parameters.map(parameterRow)) : 'It takes no arguments.',
  );
}

function usageOf({ name, usage }: Command, parameters: Parameter[]): string {
  if (!usage) return 'It has only its route.';
  const synopsis = ['halctl', name, ...parameters.map(synopsisOf)].join(' ');
  const examples = usage.examples.map((example) => `halctl ${example}`);
  return blocks(`Usage: ${code(synopsis)}`, ['```sh', ...examples, '```'].join('\n'));
}

function synopsisOf(parameter: Parameter): string {
  const { positional, kind, multiple, required } = parameter;
  const value = positional || kind === 'boolean' ? '' : ` ${kind.toUpperCase()}`;
  const typed = `${labelOf(parameter)}${value}${multiple ? '…' : ''}`;
  return required ? typed : `[${typed}]`;
}

function parameterRow({ key, kind, options, multiple, required, description }: Parameter): string[] {
  const type = options?.map(code).join(', ') ?? kind;
  return [code(key), multiple ? `list of ${type}` : type, required ? 'yes' : 'no', description];
}
