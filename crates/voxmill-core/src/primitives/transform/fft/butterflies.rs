//! Writes the OpenCL functions `dft_1` to `dft_16`, each a transform of values in registers.

use super::sizes::{MAX_RADIX, root_of_unity};
use std::fmt::Write;

/// The functions, and `EACH_RADIX`, which applies a macro to each one's size.
pub(super) fn source() -> String {
    let mut code = Code::default();
    for radix in 1..=MAX_RADIX {
        let _ = writeln!(code.text, "INLINE void dft_{radix}(T2* v) {{");
        let inputs: Vec<_> = (0..radix).map(|at| code.named(format!("v[{at}]"))).collect();
        for (at, result) in code.transform(&inputs).iter().enumerate() {
            let _ = writeln!(code.text, "v[{at}] = {result};");
        }
        code.text += "}\n";
    }
    let each: String = (1..=MAX_RADIX).map(|radix| format!(" APPLY({radix})")).collect();
    format!("{}#define MAX_RADIX {MAX_RADIX}\n#define EACH_RADIX(APPLY){each}\n", code.text)
}

#[derive(Default)]
struct Code {
    text: String,
    values: usize,
}

/// A value times -i.
fn turned(value: &str) -> String {
    format!("(T2)({value}.y, -{value}.x)")
}

impl Code {
    fn named(&mut self, expression: String) -> String {
        self.values += 1;
        let _ = writeln!(self.text, "const T2 t{} = {expression};", self.values);
        format!("t{}", self.values)
    }

    fn sum_and_difference(&mut self, a: &str, b: &str) -> [String; 2] {
        ['+', '-'].map(|sign| self.named(format!("{a} {sign} {b}")))
    }

    fn twiddled(&mut self, value: &str, power: usize, order: usize) -> String {
        let root = root_of_unity(power, order);
        self.named(match power {
            0 => value.into(),
            _ if 4 * power == order => turned(value),
            _ => {
                format!("{value} * REAL({:?}) + {} * REAL({:?})", root.re, turned(value), -root.im)
            }
        })
    }

    fn transform(&mut self, values: &[String]) -> Vec<String> {
        let size = values.len();
        let Some(rows) = [4, 2, 3].into_iter().find(|&it| it < size && size.is_multiple_of(it))
        else {
            return match values {
                [_] => values.into(),
                [a, b] => self.sum_and_difference(a, b).into(),
                _ => self.transform_odd(values),
            };
        };
        // Coprime factors need no twiddles (Good 1958), and others follow Cooley and Tukey.
        let columns = size / rows;
        let is_coprime = !(2..=rows).any(|it| rows % it == 0 && columns.is_multiple_of(it));
        let mut by_row = vec![Vec::new(); rows];
        for column in 0..columns {
            let first = if is_coprime { column * rows } else { column };
            let down: Vec<_> =
                (0..rows).map(|row| values[(first + row * columns) % size].clone()).collect();
            for (row, value) in self.transform(&down).iter().enumerate() {
                by_row[row].push(self.twiddled(
                    value,
                    if is_coprime { 0 } else { row * column },
                    size,
                ));
            }
        }
        let by_row: Vec<_> = by_row.iter().map(|row| self.transform(row)).collect();
        let column = |k: usize| if is_coprime { k % columns } else { k / rows };
        (0..size).map(|k| by_row[k % rows][column(k)].clone()).collect()
    }

    /// Opposite points share their cosines and sines.
    fn transform_odd(&mut self, values: &[String]) -> Vec<String> {
        let (size, half) = (values.len(), 1..=values.len() / 2);
        let pair = |at: usize| self.sum_and_difference(&values[at], &values[size - at]);
        let pairs: Vec<_> = half.clone().map(pair).collect();
        let total = pairs.iter().fold(values[0].clone(), |sum, pair| sum + " + " + &pair[0]);
        let mut results = vec![self.named(total); size];
        for k in half {
            let (mut even, mut odd) = (vec![values[0].clone()], Vec::new());
            for (at, [sum, difference]) in (1..).zip(&pairs) {
                let root = root_of_unity(at * k, size);
                even.push(format!("{sum} * REAL({:?})", root.re));
                odd.push(format!("{difference} * REAL({:?})", -root.im));
            }
            let [even, odd] = [even, odd].map(|terms| self.named(terms.join(" + ")));
            [results[k], results[size - k]] = self.sum_and_difference(&even, &turned(&odd));
        }
        results
    }
}
