import { useState } from 'preact/hooks';
import { hasToken, setToken } from './source.ts';

export function SignIn({ refresh }: { refresh(): Promise<void> }) {
  const [text, setText] = useState('');
  const [isRefused, setRefused] = useState(hasToken);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    setToken(text);
    await refresh();
    setRefused(true);
  };
  return (
    <main class="lone">
      <form class="panel" onSubmit={submit}>
        <h1>Stream Sentinel</h1>
        <label>
          Token
          <input
            type="password"
            required
            autocomplete="current-password"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
        {isRefused && <p role="alert">That is not this dashboard's token.</p>}
        <p class="muted">
          The value of SENTINEL_TOKEN where the dashboard runs. This browser will remember it.
        </p>
        <button type="submit" class="primary">
          Open the dashboard
        </button>
      </form>
    </main>
  );
}
