// The model and the mode of a session, which an agent offers as lists to choose from.

import type * as acp from '@agentclientprotocol/sdk/unstable';

export type SessionOptions = Pick<acp.NewSessionResponse, 'configOptions' | 'modes'>;

export interface SelectOption {
  id: string;
  current: string;
  values: string[];
}

export function selectOptionOf(
  { configOptions }: SessionOptions,
  category: 'model' | 'mode',
): SelectOption | undefined {
  const option = configOptions?.find((candidate) => candidate.category === category);
  if (option?.type !== 'select') return undefined;
  const values = option.options
    .flatMap((entry) => ('options' in entry ? entry.options : entry))
    .map(({ value }) => value);
  return { id: option.id, current: option.currentValue, values };
}

/** Hal writes provider/model. An agent with one provider leaves that out. */
export function valueOfModel(choice: SelectOption | undefined, model: string): string | undefined {
  return [model, model.slice(model.indexOf('/') + 1)].find((value) => choice?.values.includes(value));
}
