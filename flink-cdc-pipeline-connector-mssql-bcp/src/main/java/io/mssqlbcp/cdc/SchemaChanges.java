package io.mssqlbcp.cdc;

import java.util.EnumSet;
import java.util.Set;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.sink.MetadataApplier;

/**
 * Says which changes the sink follows, and applies none. It is called outside of any checkpoint,
 * while rows of the old schema may be unpublished; the load's own transaction runs the DDL.
 */
final class SchemaChanges implements MetadataApplier {
    private static final long serialVersionUID = 1L;

    private final EnumSet<SchemaChangeEventType> accepted =
            EnumSet.allOf(SchemaChangeEventType.class);

    @Override
    public MetadataApplier setAcceptedSchemaEvolutionTypes(Set<SchemaChangeEventType> types) {
        accepted.retainAll(types);
        return this;
    }

    @Override
    public boolean acceptsSchemaEvolutionType(SchemaChangeEventType type) {
        return accepted.contains(type);
    }

    @Override
    public Set<SchemaChangeEventType> getSupportedSchemaEvolutionTypes() {
        return EnumSet.allOf(SchemaChangeEventType.class);
    }

    @Override
    public void applySchemaChange(SchemaChangeEvent event) {}
}
