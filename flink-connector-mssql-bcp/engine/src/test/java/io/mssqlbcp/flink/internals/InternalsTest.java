package io.mssqlbcp.flink.internals;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** What the connector assumes of Flink and the driver, where no job's result would show it. */
class InternalsTest {
    @Test
    void chainedOperatorIsLentItsInputAndNoOperatorIsAdded() {
        StreamExecutionEnvironment env = new StreamExecutionEnvironment();
        Row row = Row.of(1);
        BorrowedInput.from(env.fromData(List.of(row), Types.ROW(Types.INT)))
                .sinkTo(new DiscardingSink<>());

        List<StreamNode> nodes = List.copyOf(env.getStreamGraph().getStreamNodes());
        assertThat(nodes).hasSize(2);
        @SuppressWarnings("unchecked")
        var serializer =
                (TypeSerializer<Row>)
                        nodes.stream()
                                .filter(node -> node.getOutEdges().isEmpty())
                                .findAny()
                                .orElseThrow()
                                .getTypeSerializersIn()[0];
        assertThat(serializer.copy(row)).isSameAs(row);
    }

    @Test
    void everyCallIntoTheDriverIsCheckedAtStartUp() throws Exception {
        String command = "com/microsoft/sqlserver/jdbc/FlinkBcpCommandV2";
        String source = Files.readString(Path.of("src/main/java", command + ".java"));
        String link =
                source.substring(
                        source.indexOf("static void link()"),
                        source.indexOf("boolean doExecute()"));
        List<String> calls =
                new ClassFileImporter()
                        .importPath(Path.of("target/classes/com")).stream()
                                .flatMap((JavaClass own) -> own.getMethodCallsFromSelf().stream())
                                .filter(
                                        call ->
                                                call.getTargetOwner()
                                                        .getPackageName()
                                                        .startsWith("com.microsoft"))
                                .map(call -> call.getName())
                                .filter(name -> !name.equals("endPacket"))
                                .toList();

        assertThat(calls)
                .isNotEmpty()
                .allSatisfy(name -> assertThat(link).contains('"' + name + '"'));
        assertThat(DriverBridge.get()).isNotNull();
    }
}
