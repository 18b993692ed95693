//! Matrix arithmetic on rows of `f32`, four lanes at a time.

use wide::f32x4;

const LANES: usize = 4;
/// A block of 4 by 3 sums and its operands fill the 16 vector registers.
const ROWS: usize = 4;
const COLUMNS: usize = 3;

/// `a · bᵀ`, where the rows of both are `width` long, a multiple of 4.
pub fn times_transposed(a: &[f32], b: &[f32], width: usize) -> Vec<f32> {
    let (rows, columns) = (a.len() / width, b.len() / width);
    let mut product = vec![0.0; rows * columns];
    // At an edge, a block repeats the last row or column.
    for column in (0..columns).step_by(COLUMNS) {
        let right =
            std::array::from_fn(|offset| b[(column + offset).min(columns - 1) * width..][..width].as_chunks().0);
        for row in (0..rows).step_by(ROWS) {
            let left = std::array::from_fn(|offset| a[(row + offset).min(rows - 1) * width..][..width].as_chunks().0);
            for (row, sums) in (row..rows).zip(block(left, right)) {
                for (column, sum) in (column..columns).zip(sums) {
                    product[row * columns + column] = sum.reduce_add();
                }
            }
        }
    }
    product
}

fn block(left: [&[[f32; LANES]]; ROWS], right: [&[[f32; LANES]]; COLUMNS]) -> [[f32x4; COLUMNS]; ROWS] {
    let steps = left[0].len();
    let (left, right) = (left.map(|row| &row[..steps]), right.map(|row| &row[..steps]));
    let mut sums = [[f32x4::ZERO; COLUMNS]; ROWS];
    for step in 0..steps {
        for (sums, row) in sums.iter_mut().zip(left) {
            for (sum, column) in sums.iter_mut().zip(right) {
                *sum += f32x4::from(row[step]) * f32x4::from(column[step]);
            }
        }
    }
    sums
}

fn map_lanes(numbers: &mut [f32], map: impl Fn(f32x4) -> f32x4) {
    numbers.as_chunks_mut::<LANES>().0.iter_mut().for_each(|lanes| *lanes = map(f32x4::from(*lanes)).to_array());
}

/// Of the first `count` scores; the rest pad the row to whole lanes, and become 0.
pub fn softmax(row: &mut [f32], count: usize) {
    let largest = row[..count].iter().copied().fold(f32::MIN, f32::max);
    map_lanes(row, |scores| (scores - largest).max(f32x4::splat(-80.0)).exp());
    row[count..].fill(0.0);
    let sum: f32 = row.iter().sum();
    map_lanes(row, |shares| shares / sum);
}

/// With the error function as Abramowitz and Stegun approximate it (7.1.26), to 1.5e-7.
pub fn gelu(numbers: &mut [f32]) {
    map_lanes(numbers, |x| {
        let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
        let t = 1.0 / (z * 0.327_591_1 + 1.0);
        let series = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
        let erf = 1.0
            - series.iter().fold(f32x4::ZERO, |sum, &factor| (sum + factor) * t)
                * (-z * z).max(f32x4::splat(-80.0)).exp();
        (x + x.abs() * erf) * 0.5
    });
}

pub fn add(sums: &mut [f32], more: &[f32]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_right_at_the_edges_of_its_blocks() {
        let numbers = |count: usize| (0..count).map(|at| (at % 7) as f32 - 3.0).collect::<Vec<_>>();
        let (a, b) = (numbers(5 * 8), numbers(4 * 8));
        let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
        let plain: Vec<f32> = a.chunks(8).flat_map(|row| b.chunks(8).map(|column| dot(row, column))).collect();
        assert_eq!(times_transposed(&a, &b, 8), plain);
    }
}
