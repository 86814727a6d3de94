#include "rpc/tls/layer.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <optional>
#include <utility>

#include "common/errors.h"
#include "rpc/allowance.h"
#include "rpc/refusal_log.h"
#include "rpc/stream_buffers.h"
#include "rpc/tls/context.h"
#include "rpc/tls/openssl.h"

namespace basalt::rpc {
namespace {

constexpr char kHandshakeRecord = SSL3_RT_HANDSHAKE;

bool NamesHost(X509* certificate, const std::string& host) {
  return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
}

bool IsAlertAboutCertificate(unsigned long error) {
  switch (ERR_GET_REASON(error) - SSL_AD_REASON_OFFSET) {
    case SSL_AD_BAD_CERTIFICATE:
    case SSL_AD_UNSUPPORTED_CERTIFICATE:
    case SSL_AD_CERTIFICATE_REVOKED:
    case SSL_AD_CERTIFICATE_EXPIRED:
    case SSL_AD_CERTIFICATE_UNKNOWN:
    case SSL_AD_CERTIFICATE_REQUIRED:
    case SSL_AD_UNKNOWN_CA:
    case SSL_AD_HANDSHAKE_FAILURE:  // TLS 1.2 has no word for a missing certificate.
    case SSL_AD_DECRYPT_ERROR:      // From another authority of the same name.
      return true;
    default: return false;
  }
}

// To the socket it is a handler, and to the protocol a stream.
class TlsLayer final : public StreamHandler, public Stream, public std::enable_shared_from_this<TlsLayer> {
 public:
  TlsLayer(std::shared_ptr<TlsContext> context, std::shared_ptr<StreamHandler> handler,
           std::string dialled_host)
      : context_(std::move(context)), handler_(std::move(handler)), dialled_host_(std::move(dialled_host)) {}

  void OnOpen(Stream& socket) override {
    socket_ = &socket;
    timer_ = loop().RunAfter(context_->options().handshake_timeout, [self = shared_from_this()] {
      self->End(self->Failure(ErrorCode::kUnreachable, "the TLS handshake did not end in time"));
    });
    if (!context_->is_server()) BeginHandshake({});
  }

  size_t OnBytes(std::string_view bytes) override {
    if (state_ == State::kPlaintext) return handler_->OnBytes(bytes);
    if (bytes.empty()) {
      // The socket has given up a message, which the handler learns by waiting for it once more.
      if (state_ == State::kOpen) DeliverDecrypted();
      return 0;
    }
    if (state_ != State::kNew) {
      Receive(bytes);
    } else if (bytes.front() == kHandshakeRecord) {
      BeginHandshake(bytes);
    } else if (context_->takes_plaintext()) {
      Open(State::kPlaintext, *socket_);
      return handler_->OnBytes(bytes);
    } else {
      Refuse(*socket_, "this port takes only TLS; set hbase.client.netty.tls.enabled=true on the client");
    }
    return bytes.size();
  }

  void OnClosed(const Status& reason) override {
    state_ = State::kClosed;
    if (socket_ != nullptr) loop().Cancel(timer_);
    if (const auto handler = std::exchange(handler_, nullptr)) handler->OnClosed(reason);
  }

  EventLoop& loop() override { return socket_->loop(); }
  const std::string& peer() const override { return socket_->peer(); }
  std::string PeerAddress() const override { return socket_->PeerAddress(); }
  void HoldInput(bool held) override { socket_->HoldInput(held); }
  size_t unsent_bytes() const override { return output_.size() + socket_->unsent_bytes(); }
  std::shared_ptr<const void> PinInput() override { return input_->Pin(); }
  void Send(std::string_view bytes) override { Output().Append(bytes); }

  Status AwaitRest(size_t arrived_bytes, size_t whole_bytes) override {
    input_->Expect(whole_bytes);
    return socket_->AwaitRest(arrived_bytes, whole_bytes);
  }

  void EndAwaiting() override {
    input_->Expect(0);
    socket_->EndAwaiting();
  }

  void Send(ByteBuffer bytes) override {
    FlushSoon();
    output_.Append(std::move(bytes));
    EncryptIfLarge();
  }

  ByteBuffer& Output() override {
    FlushSoon();
    return output_.Tail();
  }

  void Close() override {
    if (state_ == State::kOpen) Encrypt();
    if (state_ == State::kOpen) {
      SSL_shutdown(session_.get());
      ERR_clear_error();
      SendRecords();
    }
    Drop();
  }

  void Sever() override {
    Close();
    socket_->Sever();
  }

 private:
  enum class State : uint8_t { kNew, kHandshake, kLookingUpPeer, kOpen, kPlaintext, kClosed };

  // Closes without another word from OpenSSL, which must not write once it has failed.
  void Drop() {
    if (std::exchange(state_, State::kClosed) != State::kClosed) socket_->Close();
  }

  void BeginHandshake(std::string_view first_bytes) {
    // As between plain streams, one large buffer passes among those of a loop.
    thread_local ByteBuffer spare;
    input_.emplace(spare);
    session_.reset(SSL_new(context_->Current().get()));
    BASALT_CHECK(session_ != nullptr);
    SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    context_->is_server() ? SSL_set_accept_state(session_.get()) : SSL_set_connect_state(session_.get());
    if (HasDialledAName()) SSL_set_tlsext_host_name(session_.get(), dialled_host_.c_str());
    state_ = State::kHandshake;
    Receive(first_bytes);
  }

  bool HasDialledAName() const { return !dialled_host_.empty() && dialled_host_ != PeerAddress(); }

  void Receive(std::string_view records) {
    BIO_write(SSL_get_rbio(session_.get()), records.data(), static_cast<int>(records.size()));
    if (state_ == State::kHandshake) {
      ERR_clear_error();
      if (Succeeds(SSL_do_handshake(session_.get()))) {
        SendRecords();
        VerifyHost();
      }
    }
    Decrypt();
  }

  // As in HBase: by its address, or else by the name that was dialled or, with none, that DNS gives.
  void VerifyHost() {
    X509* certificate = SSL_get0_peer_certificate(session_.get());
    const std::string address = PeerAddress();
    if (certificate == nullptr && context_->is_server()) return Open(State::kOpen, *this);
    if (certificate == nullptr) return RefuseHost(address);
    if (!context_->options().verify_host_name || X509_check_ip_asc(certificate, address.c_str(), 0) == 1 ||
        NamesHost(certificate, HasDialledAName() ? dialled_host_ : address)) {
      return Open(State::kOpen, *this);
    }
    if (HasDialledAName()) return RefuseHost(fmt::format("{} or {}", address, dialled_host_));
    if (!context_->options().reverse_dns) return RefuseHost(address);
    state_ = State::kLookingUpPeer;
    HoldInput(true);
    LookUpName(loop(), address, [self = shared_from_this(), certificate, address](const std::string& name) {
      if (self->state_ != State::kLookingUpPeer) return;
      self->HoldInput(false);
      if (name.empty()) return self->RefuseHost(address);
      if (!NamesHost(certificate, name)) return self->RefuseHost(fmt::format("{} or {}", address, name));
      self->Open(State::kOpen, *self);
      self->Decrypt();
    });
  }

  void RefuseHost(std::string_view names) {
    const bool is_server = context_->is_server();
    const std::string reason = fmt::format(
        "TLS: the {0}'s certificate does not name {1}; add that to it, or set "
        "{2}.netty.tls.verify.{0}.hostname="
        "false on the {3}",
        is_server ? "client" : "server", names, is_server ? "hbase.server" : "hbase.client",
        is_server ? "server" : "client");
    state_ = State::kOpen;
    is_server ? Refuse(*this, reason) : End(Failure(ErrorCode::kInvalidArgument, reason));
  }

  void Open(State state, Stream& stream) {
    loop().Cancel(timer_);
    state_ = state;
    handler_->OnOpen(stream);
  }

  void Decrypt() {
    while (state_ == State::kOpen) {
      const std::span<char> room = input_->Room();
      size_t count = 0;
      ERR_clear_error();
      if (!Succeeds(SSL_read_ex(session_.get(), room.data(), room.size(), &count))) break;
      input_->Commit(count);
      DeliverDecrypted();
    }
    // At once, so that the socket knows of the answers before it takes more calls.
    if (state_ == State::kOpen) Encrypt();
  }

  void DeliverDecrypted() {
    for (size_t used = 1; state_ == State::kOpen && used > 0 && !input_->unconsumed().empty();) {
      used = handler_->OnBytes(input_->unconsumed());
      input_->Consume(used);
      EncryptIfLarge();
    }
    if (state_ == State::kClosed) input_.reset();
  }

  void FlushSoon() {
    if (std::exchange(flush_due_, true)) return;
    loop().Defer([self = shared_from_this()] {
      self->flush_due_ = false;
      if (self->state_ == State::kOpen) self->Encrypt();
    });
  }

  // Only the socket counts the memory of replies.
  void EncryptIfLarge() {
    if (state_ == State::kOpen && output_.size() > kSmallMessageBytes) Encrypt();
  }

  void Encrypt() {
    while (output_.size() > 0) {
      std::array<std::string_view, 1> pieces;
      const std::string_view record = output_.Peek(pieces).front().substr(0, SSL3_RT_MAX_PLAIN_LENGTH);
      if (size_t count = 0; SSL_write_ex(session_.get(), record.data(), record.size(), &count) != 1) {
        // The handler may be the caller, so it hears of this from the socket.
        ERR_clear_error();
        return Drop();
      }
      output_.Consume(record.size());
      SendRecords();
    }
  }

  void SendRecords() {
    BIO* records = SSL_get_wbio(session_.get());
    const size_t count = BIO_ctrl_pending(records);
    if (count == 0) return;
    ByteBuffer& output = socket_->Output();
    char* start = output.Reserve(count);
    output.CommitUpTo(start + BIO_read(records, start, static_cast<int>(count)));
  }

  // False if OpenSSL waits for more bytes, or has failed, which ends the stream.
  bool Succeeds(int outcome) {
    if (outcome == 1) return true;
    const int error = SSL_get_error(session_.get(), outcome);
    SendRecords();
    if (error == SSL_ERROR_WANT_READ) return false;
    if (error == SSL_ERROR_ZERO_RETURN) {
      End(Failure(ErrorCode::kUnreachable, "the connection was closed"));
      return false;
    }
    // In TLS 1.3 a client has finished its handshake, and sent calls, before its certificate is refused.
    const bool is_refusal = state_ == State::kHandshake || IsAlertAboutCertificate(ERR_peek_error());
    const std::string reason = "TLS: " + TakeExplanation();
    if (context_->is_server()) LogRefusal(PeerAddress(), reason);
    Drop();
    End(Failure(is_refusal ? ErrorCode::kInvalidArgument : ErrorCode::kUnreachable, reason));
    return false;
  }

  std::string TakeExplanation() const {
    const unsigned long error = ERR_peek_error();
    std::string reason = TakeOpenSslError();
    const std::string_view other = context_->is_server() ? "client" : "server";
    if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      return fmt::format("hbase.rpc.tls.truststore.location does not vouch for the {}'s certificate: {}",
                         other, X509_verify_cert_error_string(verdict));
    }
    if (ERR_GET_REASON(error) == SSL_R_WRONG_VERSION_NUMBER && !context_->is_server())
      return "the server does not answer in TLS; is hbase.server.netty.tls.enabled set there?";
    if (!IsAlertAboutCertificate(error)) return reason;
    return fmt::format("the {} wants a certificate that it trusts; see hbase.rpc.tls.keystore.location ({})",
                       other, reason);
  }

  Status Failure(ErrorCode code, std::string_view reason) const {
    return Error(code, "{}: {}", peer(), reason);
  }

  void Refuse(Stream& stream, const std::string& reason) {
    LogRefusal(PeerAddress(), reason);
    handler_->OnRefused(stream, reason);
    End(Failure(ErrorCode::kInvalidArgument, reason));
  }

  void End(const Status& reason) {
    Close();
    OnClosed(reason);
  }

  const std::shared_ptr<TlsContext> context_;
  std::shared_ptr<StreamHandler> handler_;  // Null once it has been told of the end.
  const std::string dialled_host_;
  Stream* socket_ = nullptr;  // Not to be used once it has closed.
  State state_ = State::kNew;
  Owned<SSL, SSL_free> session_;
  std::optional<InputBuffer> input_;
  OutputQueue output_;
  EventLoop::TimerId timer_ = 0;
  bool flush_due_ = false;
};

}  // namespace

std::shared_ptr<StreamHandler> OverTls(const std::shared_ptr<TlsContext>& context,
                                       std::shared_ptr<StreamHandler> handler, std::string dialled_host) {
  if (context == nullptr) return handler;
  return std::make_shared<TlsLayer>(context, std::move(handler), std::move(dialled_host));
}

}  // namespace basalt::rpc
