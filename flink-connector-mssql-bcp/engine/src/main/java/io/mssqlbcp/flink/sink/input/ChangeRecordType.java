package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.ChangeRecord;
import java.lang.reflect.Type;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInfoFactory;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;

/** The type of a stream of {@link ChangeRecord}s. */
public final class ChangeRecordType extends GenericTypeInfo<ChangeRecord> {
    private static final long serialVersionUID = 1L;

    private final boolean sendsSchemasOnce;

    /**
     * @param sendsSchemasOnce only for an exchange that sends all of a table's records down one
     *     channel, and whose records no checkpoint holds
     */
    public ChangeRecordType(boolean sendsSchemasOnce) {
        super(ChangeRecord.class);
        this.sendsSchemasOnce = sendsSchemasOnce;
    }

    @Override
    public TypeSerializer<ChangeRecord> createSerializer(SerializerConfig config) {
        return new ChangeRecordSerializer(sendsSchemasOnce);
    }

    /** Lets Flink infer it. */
    public static final class Factory extends TypeInfoFactory<ChangeRecord> {
        @Override
        public TypeInformation<ChangeRecord> createTypeInfo(
                Type type, Map<String, TypeInformation<?>> parameters) {
            return ChangeRecord.TYPE;
        }
    }
}
