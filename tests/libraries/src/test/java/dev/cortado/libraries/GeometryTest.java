package dev.cortado.libraries;

import ch.hsr.geohash.GeoHash;
import ch.hsr.geohash.WGS84Point;
import ch.hsr.geohash.util.VincentyGeodesy;
import dev.cortado.GpuException.Reason;
import javax.vecmath.GMatrix;
import javax.vecmath.Matrix3d;
import javax.vecmath.Matrix4d;
import javax.vecmath.Point3d;
import javax.vecmath.Quat4d;
import javax.vecmath.Vector3d;
import net.sf.geographiclib.Geodesic;
import org.junit.jupiter.api.Test;
import org.locationtech.spatial4j.context.SpatialContext;
import org.locationtech.spatial4j.distance.DistanceUtils;
import org.locationtech.spatial4j.shape.Point;
import org.locationtech.spatial4j.shape.Rectangle;
import org.locationtech.spatial4j.shape.ShapeFactory;

/** Vecmath, GeographicLib, Geohash and Spatial4j. */
class GeometryTest extends LibraryTest {
    private static Matrix4d transform() {
        Matrix4d m = new Matrix4d();
        m.rotY(0.3);
        m.setTranslation(new Vector3d(1, 2, 3));
        return m;
    }

    @Test
    void pointsTransformedInPlace() {
        Matrix4d m = transform();
        Point3d[] points = new Point3d[COUNT];
        for (int i = 0; i < COUNT; i++) points[i] = new Point3d(xs[i], ys[i], i);
        sameEffect(() -> {
            for (Point3d point : points) m.transform(point);
        });
    }

    @Test
    void normals() {
        sameForEach((x, y) -> {
            Vector3d normal = new Vector3d();
            normal.cross(new Vector3d(x, y, 1), new Vector3d(y, 1, x));
            normal.normalize();
            return normal.z;
        });
    }

    @Test
    void quaternionInterpolation() {
        closeForEach(ROUNDING, (x, y) -> {
            Quat4d q = new Quat4d(x, y, 1, 1);
            q.interpolate(new Quat4d(1, 0, 0, 1), y);
            return q.w;
        });
    }

    @Test
    void anInverseForEachMatrix() {
        sameForEach((x, y) -> {
            Matrix3d m = new Matrix3d(2 + x, y, 0, y, 3, x, 1, 0, 4 + y);
            m.invert();
            return m.m12;
        });
    }

    @Test
    void generalMatrixProduct() {
        GMatrix a = new GMatrix(SIDE, SIDE, in.doubles(SIDE * SIDE)), product = new GMatrix(SIDE, SIDE);
        sameEffect(() -> product.mul(a, a));
    }

    @Test
    void geodesicDistance() {
        closeForEach(ROUNDING, (x, y) -> Geodesic.WGS84.Inverse(80 * x, 170 * y, -33.9, 18.4).s12);
    }

    @Test
    void geodesicDestination() {
        closeForEach(ROUNDING, (x, y) -> Geodesic.WGS84.Direct(51.5, -0.1, 40 * x, 1e6 * y).lat2);
    }

    @Test
    void geohashes() {
        same(() -> eachLong(xs.length, i -> GeoHash.withBitPrecision(90 * xs[i], 180 * ys[i], 40).longValue()));
    }

    @Test
    void geohashCentresAreRefusedForBuildingAString() {
        long[] bits = in.longs(COUNT);
        refused(Reason.UNSUPPORTED,
                () -> each(bits.length, i -> GeoHash.fromLongValue(bits[i], 30).getBoundingBoxCenter().getLatitude()));
    }

    @Test
    void vincentyDistance() {
        WGS84Point origin = new WGS84Point(-10, -20);
        closeForEach(ROUNDING, (x, y) -> VincentyGeodesy.distanceInMeters(origin, new WGS84Point(60 * x, 90 * y)));
    }

    @Test
    void aLatitudeOutOfRange() {
        sameFault(IllegalArgumentException.class,
                () -> each(xs.length, i -> new WGS84Point(100 * xs[i], ys[i]).getLatitude()));
    }

    @Test
    void haversine() {
        closeForEach(ROUNDING, (x, y) -> DistanceUtils.distHaversineRAD(x, y, -0.5, 2));
    }

    @Test
    void distanceInAContext() {
        SpatialContext geo = SpatialContext.GEO;
        Point origin = geo.getShapeFactory().pointXY(-20, -10);
        closeForEach(ROUNDING, (x, y) -> geo.calcDistance(origin, geo.getShapeFactory().pointXY(90 * x, 60 * y)));
    }

    @Test
    void pointsInARectangle() {
        ShapeFactory shapes = SpatialContext.GEO.getShapeFactory();
        Rectangle box = shapes.rect(10, 50, 5, 40);
        sameForEach((x, y) -> box.relate(shapes.pointXY(90 * x, 60 * y)).intersects() ? 1 : 0);
    }
}
