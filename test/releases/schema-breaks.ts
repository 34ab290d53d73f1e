// Compares two JSON Schemas place by place. It reads types, choices, bounds and required keys, and no patterns.

interface Place {
  parent: string | undefined;
  required: boolean;
  /** Types, and single values as `string "done"`. */
  kinds: Set<string>;
  /** A `.catch()` shows as a default. */
  hasFallback: boolean;
  least: number;
  most: number;
}

function kindsOf(schema): string[] {
  const types = [schema.type ?? 'anything'].flat();
  const values = 'const' in schema ? [schema.const] : schema.enum;
  return (
    values?.map((value) => `${value === null ? 'null' : typeof value} ${JSON.stringify(value)}`) ?? types
  );
}

function childrenOf({
  properties = {},
  required = [],
  items,
  additionalProperties,
}): [string, unknown, boolean][] {
  const children = [
    ...Object.entries(properties).map(([key, child]) => [`.${key}`, child, required.includes(key)]),
    ['[]', items, false],
    ['.*', additionalProperties, false],
  ];
  return children.filter(([, child]) => typeof child === 'object');
}

function placesOf(root: unknown) {
  const places = new Map<string, Place>();

  function visit(schema, path: string, parent: string | undefined, required: boolean) {
    const variants = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (variants) return variants.forEach((variant) => visit(variant, path, parent, required));

    const place = places.get(path) ?? {
      parent,
      required,
      kinds: new Set(),
      hasFallback: false,
      least: Infinity,
      most: -Infinity,
    };
    places.set(path, place);
    for (const kind of kindsOf(schema)) place.kinds.add(kind);
    place.hasFallback ||= 'default' in schema;
    if (schema.type !== 'null') {
      const least = schema.minimum ?? schema.exclusiveMinimum ?? schema.minLength ?? schema.minItems;
      place.least = Math.min(place.least, least ?? -Infinity);
      place.most = Math.max(place.most, schema.maximum ?? schema.maxLength ?? schema.maxItems ?? Infinity);
    }
    for (const [step, child, isRequired] of childrenOf(schema)) visit(child, path + step, path, isRequired);
  }

  visit(root, '', undefined, true);
  return places;
}

const typeIn = (kind: string) => kind.split(' ', 1).join().replace('integer', 'number');

function takes({ kinds }: Place, kind: string) {
  return kinds.has(kind) || kinds.has(typeIn(kind)) || kinds.has('anything');
}

/** Why something that `released` took may be refused by `current`. */
export function breaksOfInput(released: unknown, current: unknown) {
  const [before, now] = [placesOf(released), placesOf(current)];
  const narrowed = [...before].flatMap(([path, old]) => {
    const place = now.get(path);
    if (!place) return [`${path} is gone`];
    return [
      ...[...old.kinds].filter((kind) => !takes(place, kind)).map((kind) => `${path} does not take ${kind}`),
      ...(place.least > old.least || place.most < old.most ? [`${path} has tighter bounds`] : []),
    ];
  });
  const demanded = [...now].filter(
    ([path, { required, parent = '' }]) => required && before.has(parent) && !before.get(path)?.required,
  );
  return [...narrowed, ...demanded.map(([path]) => `${path} is now required`)];
}

/** Why a reader of `released` may fail on `current`. It has to expect new keys, and new choices of a known type. */
export function breaksOfOutput(released: unknown, current: unknown) {
  const now = placesOf(current);
  return [...placesOf(released)].flatMap(([path, old]) => {
    const place = now.get(path);
    if (!place) return [`${path} is gone`];

    const known = new Set([...old.kinds].map(typeIn));
    const strange = known.has('anything') ? [] : [...place.kinds].filter((kind) => !known.has(typeIn(kind)));
    const renamed = [...old.kinds].filter((kind) => kind.includes(' ') && !takes(place, kind));
    return [
      ...(old.required && !place.required ? [`${path} may now be absent`] : []),
      ...strange.map((kind) => `${path} may now be ${kind}`),
      ...renamed.map((kind) => `${path} is never ${kind}`),
    ];
  });
}

/** The choices that `released` would refuse. A daemon's parser, unlike a user's script, cannot be told to expect new ones. */
export function unreadableChoices(released: unknown, current: unknown) {
  const now = placesOf(current);
  return [...placesOf(released)]
    .filter(([, old]) => !old.hasFallback)
    .flatMap(([path, old]) =>
      [...(now.get(path)?.kinds ?? [])]
        .filter((kind) => kind.includes(' ') && !takes(old, kind))
        .map((kind) => `${path} may now be ${kind}, which the release refuses`),
    );
}
