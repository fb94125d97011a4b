package io.mssqlbcp.flink.sink.input;

import java.util.Optional;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.SetTypeInfo;

/** Flink 2's type information for sets. */
final class SetTypes {
    private SetTypes() {}

    /** Empty unless {@code info} describes a set. */
    static Optional<TypeInformation<?>> elementOf(TypeInformation<?> info) {
        return info instanceof SetTypeInfo<?> set
                ? Optional.of(set.getElementTypeInfo())
                : Optional.empty();
    }
}
