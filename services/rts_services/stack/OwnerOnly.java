package rts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.opensearch.cluster.node.DiscoveryNode;
import org.opensearch.common.lifecycle.AbstractLifecycleComponent;
import org.opensearch.common.network.NetworkService;
import org.opensearch.common.settings.Setting;
import org.opensearch.common.settings.Settings;
import org.opensearch.common.util.PageCacheRecycler;
import org.opensearch.common.util.concurrent.ThreadContext;
import org.opensearch.core.action.ActionListener;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.common.transport.BoundTransportAddress;
import org.opensearch.core.common.transport.TransportAddress;
import org.opensearch.core.indices.breaker.CircuitBreakerService;
import org.opensearch.core.rest.RestStatus;
import org.opensearch.plugins.ActionPlugin;
import org.opensearch.plugins.NetworkPlugin;
import org.opensearch.plugins.Plugin;
import org.opensearch.rest.BytesRestResponse;
import org.opensearch.rest.RestChannel;
import org.opensearch.rest.RestHandler;
import org.opensearch.rest.RestRequest;
import org.opensearch.telemetry.tracing.Tracer;
import org.opensearch.threadpool.ThreadPool;
import org.opensearch.transport.ConnectTransportException;
import org.opensearch.transport.ConnectionProfile;
import org.opensearch.transport.Transport;
import org.opensearch.transport.TransportMessageListener;
import org.opensearch.transport.TransportStats;
import org.opensearch.transport.client.node.NodeClient;

/**
 * An OpenSearch plugin that requires a password over HTTP, and opens no port for other nodes.
 *
 * conda-forge's OpenSearch has no security plugin, and would otherwise answer every local user and web page.
 * opensearch.py compiles this file with the JDK that OpenSearch runs on.
 */
public class OwnerOnly extends Plugin implements ActionPlugin, NetworkPlugin {
    /** "user:password". A filtered setting is left out of what the node reports about itself. */
    private static final Setting<String> CREDENTIALS =
        Setting.simpleString("rts.credentials", Setting.Property.NodeScope, Setting.Property.Filtered);

    private final byte[] authorization;

    public OwnerOnly(Settings settings) {
        String encoded = Base64.getEncoder().encodeToString(CREDENTIALS.get(settings).getBytes(UTF_8));
        authorization = ("Basic " + encoded).getBytes(UTF_8);
    }

    @Override
    public List<Setting<?>> getSettings() {
        return List.of(CREDENTIALS);
    }

    @Override
    public UnaryOperator<RestHandler> getRestHandlerWrapper(ThreadContext context) {
        return handler -> new RestHandler.Wrapper(handler) {
            @Override
            public void handleRequest(RestRequest request, RestChannel channel, NodeClient client) throws Exception {
                String given = Objects.requireNonNullElse(request.header("Authorization"), "");
                if (MessageDigest.isEqual(given.getBytes(UTF_8), authorization)) {
                    super.handleRequest(request, channel, client);
                } else {
                    // With no WWW-Authenticate header, a browser never asks for the password, and so never
                    // has it to attach to another site's requests.
                    channel.sendResponse(new BytesRestResponse(RestStatus.UNAUTHORIZED, "Unauthorized"));
                }
            }
        };
    }

    @Override
    public Map<String, Supplier<Transport>> getTransports(
        Settings settings, ThreadPool threads, PageCacheRecycler pages, CircuitBreakerService breakers,
        NamedWriteableRegistry writeables, NetworkService network, Tracer tracer
    ) {
        return Map.of("none", NoTransport::new);
    }

    /** A node calls itself directly, so one that is alone needs only the tables of handlers. */
    private static class NoTransport extends AbstractLifecycleComponent implements Transport {
        private final RequestHandlers requests = new RequestHandlers();
        private final ResponseHandlers responses = new ResponseHandlers();

        @Override
        public BoundTransportAddress boundAddress() {
            TransportAddress nowhere = new TransportAddress(InetAddress.getLoopbackAddress(), 0);
            return new BoundTransportAddress(new TransportAddress[] {nowhere}, nowhere);
        }

        @Override
        public void openConnection(DiscoveryNode node, ConnectionProfile profile, ActionListener<Connection> done) {
            done.onFailure(new ConnectTransportException(node, "this node has no transport"));
        }

        @Override public RequestHandlers getRequestHandlers() { return requests; }
        @Override public ResponseHandlers getResponseHandlers() { return responses; }
        @Override public Map<String, BoundTransportAddress> profileBoundAddresses() { return Map.of(); }
        @Override public TransportAddress[] addressesFromString(String address) { return new TransportAddress[0]; }
        @Override public List<String> getDefaultSeedAddresses() { return List.of(); }
        @Override public TransportStats getStats() { return new TransportStats.Builder().build(); }
        @Override public void setMessageListener(TransportMessageListener listener) {}
        @Override protected void doStart() {}
        @Override protected void doStop() {}
        @Override protected void doClose() {}
    }
}
