import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.Options;

/** Nearly every look-up is of a new key. Streams puts Bloom filters on files; this adds one to the memtable. */
public final class RocksDbSettings implements RocksDBConfigSetter {
  @Override
  public void setConfig(String store, Options options, Map<String, Object> settings) {
    options.setMemtableWholeKeyFiltering(true).setMemtablePrefixBloomSizeRatio(0.05);
  }

  @Override
  public void close(String store, Options options) {}
}
