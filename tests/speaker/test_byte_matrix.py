import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgesv.speaker.byte_matrix import ByteMatrix


@given(st.integers(1, 90), st.integers(1, 3000), st.sampled_from([(), (1,), (7,)]), st.booleans())
def test_it_multiplies_as_the_array_that_it_stands_for(rows, columns, batch, is_transposed):
    rng = np.random.default_rng(0)
    values, steps = rng.integers(-127, 128, (rows, columns), np.int8), rng.random(rows, np.float32) / 127
    matrix, array = ByteMatrix(values, steps), values * steps[:, None]
    matrix, array = (matrix.T, array.T) if is_transposed else (matrix, array)
    vectors = rng.standard_normal((*batch, len(matrix)), np.float32)
    assert np.array_equal(np.asarray(matrix), array)
    assert (vectors @ matrix).dtype == np.float32
    assert np.allclose(vectors @ matrix, vectors @ array, atol=1e-3)
