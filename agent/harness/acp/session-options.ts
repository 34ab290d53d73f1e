// A session's model and mode, which an ACP agent offers as select options.

import type * as acp from '@agentclientprotocol/sdk/unstable';

export type SessionOptions = Pick<acp.NewSessionResponse, 'configOptions' | 'modes'>;

export interface SelectOption {
  id: string;
  current: string;
  values: string[];
  descriptions: string[];
}

export function selectOptionOf(
  { configOptions }: SessionOptions,
  category: 'model' | 'mode',
): SelectOption | undefined {
  const option = configOptions?.find((candidate) => candidate.category === category);
  if (option?.type !== 'select') return undefined;
  const entries = option.options.flatMap((entry) => ('options' in entry ? entry.options : entry));
  return {
    id: option.id,
    current: option.currentValue,
    values: entries.map(({ value }) => value),
    descriptions: entries.flatMap(({ description }) => description ?? []),
  };
}

/** Hal names a model provider/model. An ACP agent with one provider omits the provider. */
export function valueOfModel(choice: SelectOption | undefined, model: string): string | undefined {
  return [model, model.slice(model.indexOf('/') + 1)].find((value) => choice?.values.includes(value));
}
