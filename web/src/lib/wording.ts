// The service words a remedy for every caller, so it names flags, routes and fields of files. Here these become what
// is on the screen.

const LIMITS = 'under Settings > Model > Limits';

// A field's path before a colon is a place in a file that the user gave, and stays.
const ON_SCREEN: [RegExp, string][] = [
  [/: in auth\.json, which comes first, or in \w+/g, ', under API key'],
  [/: in the workbench's settings, with POST .*/g, ', under Settings > Model > API keys'],
  [/: in the config, or under Settings in the workbench/g, ''],
  [/set \w+, or add it to auth\.json/g, 'add one under Settings > Model > API keys'],
  [/\bmodel\.baseUrl\b(?!:)/g, 'the Endpoint'],
  [/\bmodel\.provider\b(?!:)/g, 'the Provider'],
  [/\bmodel\.id\b(?!:)/g, 'the Model'],
  [/\bagent\.maxSeconds\b(?!:)/g, `“Seconds” ${LIMITS}`],
  [/\bagent\.contextTokens\b(?!:)/g, `“Context, in tokens” ${LIMITS}`],
  [/\bagent\.maxRunning\b(?!:)/g, `“Questions at once” ${LIMITS}`],
  [/\bagent\.maxQueued\b(?!:)/g, `“Questions waiting” ${LIMITS}`],
  [/set auth\.token or auth\.tokenEnv to a token/g, 'edit the repository, and give it an HTTPS token'],
  [/set auth\.sshKey to /g, 'edit the repository, and under Authentication give it '],
  [/the variable that auth\.tokenEnv names/g, 'the variable that should hold its token'],
  [/set `branch` to /g, 'edit the repository, and set its Branch to '],
  [/\bcheck the url\b/g, 'check the Git URL'],
  [/run `glassbox sync`, or correct its `workdir`/g, 'sync it under Settings > Repositories'],
  [/add one to `repos` in the config/g, 'add one under Settings > Repositories'],
  [/\n {2}`glassbox kb list` shows the ids/g, ''],
  [/use the id of an answer, which starts with rec_/g, 'it may have been deleted; History lists those that exist'],
  [/; use the run_id of a recent reply, or .*/g, ''],
];

export const onScreen = (message: string) =>
  ON_SCREEN.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
