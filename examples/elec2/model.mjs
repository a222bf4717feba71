/** Logistic regression on the four feeds and the time of day. */

export const FEEDS = ['nswprice', 'nswdemand', 'vicprice', 'vicdemand'];
const INPUTS = [...FEEDS, 'period'];
const STEPS = 300;

/** @typedef {Record<string, number>} Row */
/** @typedef {{ bias: number, weights: [string, number][] }} Model */

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * Gradient descent on standardised inputs. One that does not vary gets no weight.
 * @param {Row[]} rows
 * @returns {Model}
 */
export function train(rows) {
  const inputs = INPUTS.map((name) => {
    const values = rows.map((row) => row[name]);
    const centre = mean(values);
    const spread = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
    const scale = spread > 1e-9 ? 1 / spread : 0;
    return { name, centre, scale, weight: 0, scaled: values.map((value) => (value - centre) * scale) };
  });
  let bias = 0;
  for (let step = 0; step < STEPS; step++) {
    const errors = rows.map((row, at) => {
      const odds = inputs.reduce((sum, { weight, scaled }) => sum + weight * scaled[at], bias);
      return 1 / (1 + Math.exp(-odds)) - row.class;
    });
    bias -= mean(errors);
    for (const input of inputs) input.weight -= mean(errors.map((error, at) => error * input.scaled[at]));
  }
  return {
    bias: inputs.reduce((sum, { weight, scale, centre }) => sum - weight * scale * centre, bias),
    weights: inputs.map(({ name, weight, scale }) => [name, weight * scale]),
  };
}

/**
 * @param {Model} model
 * @param {Record<string, unknown>} row
 */
export function classify({ bias, weights }, row) {
  return Number(weights.reduce((sum, [name, weight]) => sum + weight * Number(row[name]), bias) > 0);
}
