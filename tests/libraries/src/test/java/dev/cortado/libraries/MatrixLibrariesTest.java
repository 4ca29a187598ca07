package dev.cortado.libraries;

import Jama.Matrix;
import org.ejml.MatrixDimensionException;
import org.ejml.data.DMatrixRMaj;
import org.ejml.data.DMatrixSparseCSC;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.CommonOps_MT_DDRM;
import org.ejml.sparse.csc.CommonOps_DSCC;
import org.junit.jupiter.api.Test;

/** EJML and JAMA. */
class MatrixLibrariesTest extends LibraryTest {
    private DMatrixRMaj square() {
        return DMatrixRMaj.wrap(SIDE, SIDE, in.doubles(SIDE * SIDE));
    }

    @Test
    void productIntoAGivenMatrix() {
        DMatrixRMaj a = square(), b = square(), c = square();
        same(() -> CommonOps_DDRM.mult(a, b, c).data);
    }

    @Test
    void productIntoANewMatrix() {
        DMatrixRMaj a = square(), b = square();
        same(() -> CommonOps_DDRM.mult(a, b, null).data);
    }

    @Test
    void sum() {
        DMatrixRMaj a = square(), b = square(), c = square();
        same(() -> CommonOps_DDRM.add(a, b, c).data);
    }

    @Test
    void transpose() {
        DMatrixRMaj a = square();
        same(() -> CommonOps_DDRM.transpose(a, null).data);
    }

    @Test
    void multithreadedProduct() {
        DMatrixRMaj a = square(), b = square();
        same(() -> CommonOps_MT_DDRM.mult(a, b, null).data);
    }

    @Test
    void sparseByDense() {
        DMatrixSparseCSC a = CommonOps_DSCC.diag(in.doubles(SIDE));
        a.set(3, 7, 2);
        DMatrixRMaj b = square();
        same(() -> CommonOps_DSCC.mult(a, b, null).data);
    }

    @Test
    void matricesThatDoNotFit() {
        DMatrixRMaj a = square(), b = new DMatrixRMaj(3, 4);
        sameFault(MatrixDimensionException.class, () -> CommonOps_DDRM.mult(a, b, null).data);
    }

    @Test
    void jamaProduct() {
        Matrix a = new Matrix(rows(SIDE, SIDE)), b = new Matrix(rows(SIDE, SIDE));
        same(() -> a.times(b).getArray());
    }
}
