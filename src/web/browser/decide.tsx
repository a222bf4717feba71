/** Clear, release or discard: first what it would do, then who and why. */
import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import type { Decision, DecisionOutcome } from '../model.ts';
import { useScene } from './scene.ts';
import { decide } from './source.ts';

const WHO_KEY = 'sentinel-who';

export type Ask = Pick<Decision, 'table' | 'windows' | 'discard'>;

/** The dialog belongs to the frame, since a decision removes the very button that opened it. */
export const AskContext = createContext<(ask: Ask) => void>(() => {});

export function DecideButton({ label, ask }: { label: string; ask: Ask }) {
  const open = useContext(AskContext);
  if (!useScene().live?.canAct) return null;
  return (
    <button type="button" disabled={ask.windows?.length === 0} onClick={() => open(ask)}>
      {label}
    </button>
  );
}

export function DecideDialog({ ask, onClose }: { ask: Ask; onClose(): void }) {
  const { refresh } = useScene();
  const dialog = useRef<HTMLDialogElement>(null);
  const [who, setWho] = useState(localStorage.getItem(WHO_KEY) ?? '');
  const [why, setWhy] = useState('');
  const [outcome, setOutcome] = useState<DecisionOutcome>();
  const [error, setError] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  const verb = ask.discard ? 'Discard' : ask.windows ? 'Release' : 'Clear';

  useEffect(() => {
    dialog.current?.showModal();
    decide({ ...ask, who: '', why: '', dryRun: true }).then(setOutcome, ({ message }: Error) =>
      setError(message),
    );
  }, [ask]);

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    localStorage.setItem(WHO_KEY, who);
    setError(undefined);
    setBusy(true);
    await decide({ ...ask, who, why }).then(setOutcome, ({ message }: Error) => setError(message));
    await refresh();
    setBusy(false);
  };
  const isOver = outcome !== undefined && outcome.state !== 'dry run';
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="decision">
      <form onSubmit={submit}>
        <h2 id="decision">
          {ask.windows ? `${verb} held rows of ${ask.table}` : `Clear the quarantine of ${ask.table}`}
        </h2>
        <p role="status">
          {outcome ? consequencesOf(ask, outcome) : error ? '' : 'Working out what this would do…'}
        </p>
        {error && <p role="alert">{error}</p>}
        {!isOver && (
          <>
            <label>
              Your name
              <input
                required
                maxLength={200}
                value={who}
                onInput={(event) => setWho(event.currentTarget.value)}
              />
            </label>
            <label>
              Why, for the audit log
              <input
                required
                maxLength={2000}
                value={why}
                onInput={(event) => setWhy(event.currentTarget.value)}
              />
            </label>
          </>
        )}
        <div class="controls">
          <button type="button" onClick={() => dialog.current?.close()}>
            {isOver ? 'Close' : 'Cancel'}
          </button>
          {!isOver && (
            <button type="submit" class={ask.discard ? 'danger' : 'primary'} disabled={!outcome || isBusy}>
              {isBusy ? 'Working…' : verb}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

function consequencesOf(ask: Ask, { state, incidents, windows, overtaking }: DecisionOutcome): string {
  if (state === 'done') return 'Done.';
  if (state === 'queued') return 'It is recorded. The running checker has yet to carry it out.';
  if (state === 'nothing to do') return 'Nothing is left to do. Someone may have done it already.';
  const rows = `${counted(
    windows.reduce((sum, each) => sum + each.rows, 0),
    'row',
  )} of ${counted(windows.length, 'window')}`;
  if (ask.discard) return `${rows} will stay in quarantine for good. This cannot be undone.`;
  return [
    !ask.windows &&
      `This ends ${counted(incidents.length, 'incident')}. If the fault is still there, it will page again.`,
    windows.length > 0 &&
      `${rows} will go to the clean topic${ask.windows ? '' : '; CRITICAL windows stay held'}.`,
    overtaking > 0 && `${counted(overtaking, 'row')} will land behind a newer row with the same key.`,
  ]
    .filter(Boolean)
    .join(' ');
}
