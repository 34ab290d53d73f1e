import type { ModelCall, Step } from './model/index.js';
import type { Scene } from './scenes/index.js';

const END_OF_SCRIPT: Step = { text: 'I am a scripted model, and my script has nothing more.' };

type Respond = (call: ModelCall) => Step;

/** Answers each call of the model from the scene in whose directory the session works. */
export function playScenes(scenes: Scene[], directoryOf: (scene: Scene) => string): Respond {
  const players = scenes.map((scene) => ({ directory: directoryOf(scene), respond: play(scene) }));
  return (call) =>
    players.find(({ directory }) => call.systemText.includes(`${directory}\n`))?.respond(call) ??
    END_OF_SCRIPT;
}

/** A turn begins only on its cue, so a scene cannot get done unless Hal really sends each prompt. */
function play({ turns }: Scene): Respond {
  const coming = [...turns];
  let steps: Step[] = [];

  return ({ lastUserText }) => {
    const [next] = coming;
    if (next && lastUserText.includes(next.cue)) {
      coming.shift();
      steps = typeof next.steps === 'function' ? next.steps(lastUserText) : [...next.steps];
    }
    return steps.shift() ?? END_OF_SCRIPT;
  };
}
